# @package _global_
# The default methods, which are the main objectives and the baselines, on the same 10 splits.
defaults:
  - override /objective: default_methods

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seed: range(10)
