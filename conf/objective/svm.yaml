# A linear support vector machine that classifies rows.
_target_: sklearn.svm.LinearSVC
l2: 1.0e-3  # aucopt converts this to the `C` that shrinks as much as a pairwise objective's `l2`.
C: null  # scikit-learn's own setting. If given, it replaces `l2`.
loss: squared_hinge
tol: 1.0e-4
max_iter: 10000
class_weight: null
grid:
  l2: [1000.0, 100.0, 10.0, 1.0, 0.1, 1.0e-2, 1.0e-3, 1.0e-4, 1.0e-5, 1.0e-6, 1.0e-7]
