# A comment at the end of a line says what its key means, here and in the groups' files. The manual's
# reference is built from these comments.
defaults:
  - _self_
  - objective: nelder_mead
  - dataset: credit
  - split: auto
  - features: standard
  - metric: auto
  - experiment: null
  - override hydra/job_logging: disabled
  - override hydra/hydra_logging: disabled

seed: 0  # The random seed of the split, of the inner folds and of the estimator.
study: default  # The study's name. Its runs and its report are stored in `<results_dir>/<study>/`. `aucopt compare` uses the table's name instead of this default.
results_dir: results  # The folder that holds all studies.
baseline: logistic  # The method that the others are compared with: an objective, an existing score or a label from the report. For grades or amounts the default becomes `ridge`, and for censored times `cox`.
margin: 0.005  # The margin of equivalence, which is the largest difference that is too small to matter. A method is equivalent to the baseline if the whole interval of its gain lies within ± this value. It is unrelated to the margin of a pair.
also: null  # Further metrics to report beside the main one, as in `[uno,auc]`. With a horizon, the default is Harrell's C and Uno's C.
overwrite: false  # Whether to fit a run again although it is already stored.
n_jobs: 1  # The number of processes that run a sweep. -1 uses every core. `auto`, the default of `aucopt compare`, uses up to six if there are many runs on one table of moderate size.
histogram: true  # Whether to draw each run's scores, in `histogram.png`. `aucopt compare` turns this off unless you ask.
review: null  # Whether the report also covers probabilities, the stability of the scores and each column's contribution. By default it does if the dataset has `scores`, `increasing`, `decreasing`, `special`, `segment` or `horizon`.
trace_auc: false  # Whether to record the training and test AUC at each step of aucopt's own solvers.
scores_format: csv  # The file format of each run's scores: `csv`, or `parquet`, which is far smaller.
scores_rows: all  # The rows whose scores each run stores: `all`, or only the `test` rows.
tune: false  # Whether to choose each method's settings from its `objective.grid`, by cross-validation on the training rows.
tuning:
  candidates: null  # The most combinations of settings that tuning tries for one method. By default it tries the whole grid.
  folds: 3  # The number of folds into which tuning cuts the training rows.
metric:
  max_fpr: 0.1  # The false-positive rate at which `recall_at_fpr` is measured. Partial AUC ends at this rate too, both as a metric and as an objective.


hydra:
  job:
    name: aucopt
    chdir: false
  # Runs are stored by aucopt itself, so Hydra writes no folder of its own.
  run:
    dir: .
  sweep:
    subdir: .
  output_subdir: null
  callbacks:
    sweep:
      _target_: aucopt.cli.hydra.command.SweepStarter
  help:
    template: |
      aucopt: fit AUC objectives to a table, and compare them.

      == Examples ==
      python -m aucopt.run objective=nelder_mead dataset=credit
      python -m aucopt.run experiment=compare dataset=credit study=credit
      python -m aucopt.run -m objective=pairwise_hinge objective.l2=1e-4,1e-2 seed='range(10)' study=l2
      python -m aucopt.run dataset=file dataset.path=loans.csv dataset.target=status dataset.positive=default
      python -m aucopt.report results/credit
      python -m aucopt.refit results/credit pairwise_logistic
      python -m aucopt.predict RUN_DIR new.csv --output scores.csv

      Any dataset takes roles such as dataset.weight=COLUMN; aucopt compare --help lists them.

      == Groups (choose with group=option) ==
      $APP_CONFIG_GROUPS
      == Settings (change with key=value; add a group choice to --help to see its keys) ==
      $CONFIG
      Use --hydra-help for Hydra's own flags.
