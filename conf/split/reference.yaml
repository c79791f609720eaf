# A fixed split that tests the last three of every ten rows: row i, counted from 0, if `i % 10 >=
# 7`.
_target_: aucopt.Reference
positive_share: null
