"""Checks that the training objectives reach what they aim for."""
