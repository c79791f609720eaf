# The folds of a scikit-learn splitter, used once.
splitter:  # Its `_target_` and arguments.
  _target_: sklearn.model_selection.StratifiedKFold
