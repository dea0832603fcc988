"""Purification: the functional ANOVA of tree ensembles and explainable boosting machines."""
