_target_: aucopt.data.splits.ByTime
test_size: 0.3
positive_share: null
at: null
