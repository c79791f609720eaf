_target_: aucopt.data.splits.KFold
n_splits: 5
fold: all
positive_share: null
