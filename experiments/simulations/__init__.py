"""Simulations that check the coverage of aucopt's intervals and the error rates of its tests."""
