# Logistic regression. Its `l2` is converted to the scikit-learn setting `C` that shrinks the
# coefficients as much as the same `l2` does in `pairwise_logistic`.
_target_: sklearn.linear_model.LogisticRegression
l2: 1.0e-3  # With n rows and a share p of positives, this becomes C = 1/(2·l2·n·p·(1 − p)).
C: null  # scikit-learn's own setting. If given, it replaces `l2`. `.inf` means no penalty.
solver: newton-cg  # Copes with collinear, wide and sparse tables.
tol: 1.0e-7
max_iter: 200
class_weight: null
grid:
  l2: [1000.0, 100.0, 10.0, 1.0, 0.1, 1.0e-2, 1.0e-3, 1.0e-4, 1.0e-5, 1.0e-6, 1.0e-7]
