# @package _global_
# Eleven objectives on 17 tables. Each is tuned if it has a grid.
study: suite
tune: true
histogram: false
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: credit,iris,abalone9-18,ecoli3,german,glass1,haberman,hypothyroid,ionosphere,mammographic,page-blocks0,satimage,spectf,vehicle1,wdbc,winequality-red-4,yeast1
      objective: logistic,svm,boosting,pairwise_logistic,pairwise_hinge,pairwise_squared_hinge,pairwise_squared,sampled_pairs,online_pairs,nelder_mead,auc_search
      seed: range(10)
