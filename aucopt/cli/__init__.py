"""Hydra, arguments, progress and printing."""
