# Any scikit-learn splitter. Its own folds are used, once.
splitter:
  _target_: sklearn.model_selection.StratifiedKFold
