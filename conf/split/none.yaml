# Every row trains, and none is tested.
_target_: aucopt.NoSplit
positive_share: null
