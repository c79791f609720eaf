# Row i, from 0, is tested when `i % 10 >= 7`.
_target_: aucopt.Reference
positive_share: null
