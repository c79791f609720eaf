# The methods that objective=default_methods stands for, by the kind of target.
# lambdarank is included only if the dataset has groups to rank within (dataset.within).
two_classes:
  [logistic, logistic_balanced, logistic_quantile, logistic_splines, boosting, svm, pairwise_logistic,
   pairwise_hinge, pairwise_squared_hinge, pairwise_sigmoid, nelder_mead, auc_search]
# Two classes that are ranked within groups.
binary:
  [logistic, logistic_splines, boosting, lightgbm, lambdarank, pairwise_logistic, pairwise_hinge,
   nelder_mead, pairwise_logistic_splines, pairwise_boosting]
ordered:
  [ridge, ridge_ranks, ridge_splines, boosting, lightgbm, lambdarank, pairwise_logistic,
   pairwise_hinge, nelder_mead, pairwise_logistic_splines, pairwise_boosting]
censored:
  [cox, cox_splines, cox_boosting, pairwise_logistic, pairwise_hinge, nelder_mead,
   pairwise_logistic_splines, pairwise_boosting]

ovr: &classes
  [logistic, logistic_ovr, logistic_splines_ovr, boosting, lightgbm_ovr, pairwise_logistic,
   pairwise_hinge, pairwise_logistic_splines, pairwise_boosting]
ovo: *classes
labels:
  [logistic, logistic_splines, boosting, lightgbm, pairwise_logistic, pairwise_hinge,
   pairwise_logistic_splines, pairwise_boosting]
horizon:
  [cox, cox_splines, cox_boosting, logistic, logistic_splines, lightgbm, pairwise_logistic,
   pairwise_hinge, pairwise_logistic_splines, pairwise_boosting]
