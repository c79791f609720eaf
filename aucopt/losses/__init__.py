"""Sums over all positive-negative pairs, as functions of two score vectors."""
