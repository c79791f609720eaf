_target_: aucopt.data.splits.Reference
positive_share: null
