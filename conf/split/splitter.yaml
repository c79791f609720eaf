# A scikit-learn splitter makes the folds. They are used once, however many seeds there are.
splitter:  # The splitter's class, as `_target_`, and its arguments.
  _target_: sklearn.model_selection.StratifiedKFold
