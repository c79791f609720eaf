# A stratified random share of the rows is tested. Whole groups are drawn if there is a
# `dataset.group`, or if `dataset.within` has many groups. If `dataset.test_path` is given, that
# file is the test set instead.
_target_: aucopt.Holdout
test_size: 0.3  # The share of the rows, or of the groups, that is tested.
train_rows: null  # If given, only this many rows train. Sweep it to see how the gain depends on the number of rows.
label_noise: null  # The share of the training labels to flip. Test labels stay as they are.
positive_share: null  # If given, training rows of one class are dropped until positives make up this share. Test rows are left alone.
