# A stratified random share of the rows is tested, or of the groups if there is a `dataset.group` or
# many groups in `dataset.within`. With `dataset.test_path`, that file is.
_target_: aucopt.Holdout
test_size: 0.3  # The share that is tested.
train_rows: null  # Train on only so many rows. Sweep it for a curve of the gain against the rows.
label_noise: null  # Flip this share of the training labels. Test labels stay as they are.
positive_share: null  # Thin one class of the training rows until positives make up this share. Test rows are left alone.
