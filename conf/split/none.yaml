_target_: aucopt.data.splits.NoSplit
positive_share: null
