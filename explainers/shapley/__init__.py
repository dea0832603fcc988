"""Shapley values (Shapley 1953; Lundberg and Lee 2017), by the method that suits the model."""
