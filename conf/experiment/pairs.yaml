# @package _global_
# How test AUC and fit time depend on the number of sampled pairs, compared with a fit to all pairs.
study: pairs
baseline: pairwise_hinge
histogram: false
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      objective: pairwise_hinge,pairs/n100,pairs/n1000,pairs/n10000,pairs/n100000,pairs/n1000000
      seed: range(10)
