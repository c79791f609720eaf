# @package _global_
# Fifteen methods on 24 bundled tables. Tuning tries at most seven settings for each method.
defaults:
  - override /split: kfold

study: contest
tune: true
tuning:
  candidates: 7
dataset:
  max_rows: 6000
histogram: false
scores_format: parquet
scores_rows: test
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: adult,caravan,casp,cells,chess,credit,credit_data,electrical_grid,flights,hypothyroid,lending_club,letter,magic,mlc_churn,optdigits,page-blocks0,penbased,satimage,spambase,splice,stackoverflow,taxi,wa_churn,white_wine
      objective: study/logistic,study/logistic_balanced,study/pairwise_hinge,study/pairwise_logistic,nelder_mead,study/pairwise_sigmoid,study/partial_auc,study/logistic_quantile,study/pairwise_logistic_quantile,study/pairwise_sigmoid_quantile,study/logistic_splines,study/pairwise_logistic_splines,study/pairwise_sigmoid_splines,study/lightgbm,study/pairwise_boosting
