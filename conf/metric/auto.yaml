# `auc_at` if the dataset has a `horizon`, and otherwise `auc`.
max_fpr: 0.1
