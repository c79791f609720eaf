# The latest rows by `dataset.time` are tested. One moment is never divided.
_target_: aucopt.ByTime
test_size: 0.3
train_rows: null
label_noise: null
positive_share: null
at: null  # Test from this time on, in place of `test_size`.
returning: null  # `true` lets a group train before the cut and be tested after it.
