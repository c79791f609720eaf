"""A file for each metric but the AUC. `metrics/choice.py` lists them."""
