# @package _global_
# Three convex objectives on all pairs, each with six strengths of the penalty `l2`.
defaults:
  - override /dataset: credit_full

study: regularisation
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      objective: pairwise_logistic,pairwise_hinge,pairwise_squared_hinge
      objective.l2: 1e-4,1e-3,1e-2,1e-1,1,10
      seed: range(10)
