# The latest rows by `dataset.time` are tested. Rows with the same time stay on the same side.
_target_: aucopt.ByTime
test_size: 0.3
train_rows: null
label_noise: null
positive_share: null
at: null  # The time from which rows are tested. It replaces `test_size`.
returning: null  # If `true`, a group may have training rows before the cut and test rows after it, as a returning customer does.
