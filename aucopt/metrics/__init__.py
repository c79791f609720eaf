"""Metrics of a model's scores, such as the AUC, with their variances."""
