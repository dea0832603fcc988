"""Curves of a feature's effect on the prediction."""
