# @package _global_
# The main objectives and the baselines on the same 10 splits.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      objective: logistic,logistic_balanced,logistic_quantile,logistic_splines,boosting,svm,pairwise_logistic,pairwise_hinge,pairwise_squared_hinge,pairwise_sigmoid,nelder_mead,auc_search
      seed: range(10)
