# Every row trains, and none is tested.
_target_: aucopt.data.splits.NoSplit
positive_share: null
