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

seed: 0  # Seeds the split, the inner folds and the estimator.
study: default  # Runs go to `<results_dir>/<study>/runs/`.
results_dir: results  # The folder of all studies.
baseline: logistic  # The objective, existing score or report row to compare with. The default stands for `ridge` or `cox` with other targets.
margin: 0.005  # A method whose interval lies this close to the baseline is equivalent to it.
also: null  # Further metrics to report beside it, as in `[uno,auc]`. With a horizon, by default Harrell's and Uno's C.
overwrite: false  # Fit again even if the run is stored.
n_jobs: 1  # Processes for a sweep; -1 uses every core. `auto`, the default of `aucopt compare`, uses up to six if there are many runs on one table of moderate size.
histogram: true  # Draw `histogram.png` for each run.
review: null  # Report probabilities, stability and contributions. By default, if the dataset has `scores`, a direction, `special` or `segment`.
trace_auc: false  # Record training and test AUC at each step of aucopt's solvers.
scores_format: csv  # Or `parquet`, which is far smaller.
scores_rows: all  # Or `test`, to store no training scores.
tune: false  # Choose settings from `objective.grid`, on the training rows.
tuning:
  candidates: null  # The most settings that a method may try. By default, its whole grid.
  folds: 3  # The inner folds on which each is scored.
metric:
  max_fpr: 0.1  # The false-positive rate of `recall_at_fpr`, and where partial AUC ends, as a metric and as an objective.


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
