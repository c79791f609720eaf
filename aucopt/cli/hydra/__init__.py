"""The part of the command line that runs Hydra. No other package of aucopt imports Hydra."""
