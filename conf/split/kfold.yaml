# Stratified k-fold cross-validation, in which groups stay whole. Each seed shuffles the rows
# differently.
_target_: aucopt.KFold
n_splits: 5  # The number of folds.
fold: all  # The fold to test: `all` for each in turn, or one fold's number, counted from 0.
train_rows: null
label_noise: null
positive_share: null
