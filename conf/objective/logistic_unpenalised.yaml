# Logistic regression with no penalty, as in a plain GLM and in the Julia blog post.
_target_: sklearn.linear_model.LogisticRegression
C: .inf
solver: newton-cg  # Copes with collinear, wide and sparse tables.
tol: 1.0e-7
max_iter: 200
class_weight: null
grid: {}  # The grid is empty, because tuning would give it a penalty.
