"""Typed settings to fits, to records, to a table of results. No Hydra, and no printing."""
