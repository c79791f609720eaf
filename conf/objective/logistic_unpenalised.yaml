# Logistic regression with no penalty, like a GLM and as in the Julia post.
_target_: sklearn.linear_model.LogisticRegression
C: .inf
solver: newton-cg  # Copes with collinear, wide and sparse tables.
tol: 1.0e-7
max_iter: 200
class_weight: null
grid: {}  # Tuning would give it a penalty.
