"""The built-in metrics other than the AUC, one to a file. `metrics/choice.py` lists them."""
