"""The command line: parsing arguments, running Hydra, showing progress and printing results."""
