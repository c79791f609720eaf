# A random share of the groups in `dataset.group` is tested, and the other groups train.
_target_: aucopt.ByGroup
test_size: 0.3
train_rows: null
label_noise: null
positive_share: null
