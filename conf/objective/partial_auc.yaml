# A linear score fitted to the area under the ROC curve up to a given false-positive rate.
_target_: aucopt.PartialAUC
max_fpr: ${metric.max_fpr}
min_tpr: ${oc.select:metric.min_tpr,null}
l2: 1.0e-4
tol: 1.0e-9
max_iter: 1000
grid:
  l2: [1000.0, 100.0, 10.0, 1.0, 0.1, 1.0e-2, 1.0e-3, 1.0e-4, 1.0e-5, 1.0e-6, 1.0e-7]
