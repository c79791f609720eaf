_target_: aucopt.data.splits.ByGroup
test_size: 0.3
positive_share: null
