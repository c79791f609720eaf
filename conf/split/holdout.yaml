_target_: aucopt.data.splits.Holdout
test_size: 0.3
positive_share: null
