# A linear support vector machine that classifies rows.
_target_: sklearn.svm.LinearSVC
C: 1.0
loss: squared_hinge
tol: 1.0e-4
max_iter: 10000
class_weight: null
grid:
  C: [1.0e-3, 1.0e-2, 0.1, 1.0, 10.0]
