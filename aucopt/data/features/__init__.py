"""Preprocessing: turn typed columns into the matrix of numbers that an estimator fits."""
