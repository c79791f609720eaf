# Each stratified fold is tested in turn, and groups stay whole. Each seed is another shuffle.
_target_: aucopt.KFold
n_splits: 5  # The number of folds.
fold: all  # Or one fold's number, from 0.
train_rows: null
label_noise: null
positive_share: null
