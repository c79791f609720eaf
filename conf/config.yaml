defaults:
  - _self_
  - objective: nelder_mead
  - dataset: credit
  - split: holdout
  - features: standard
  - metric: auc
  - experiment: null
  - override hydra/job_logging: disabled
  - override hydra/hydra_logging: disabled

seed: 0
study: default
results_dir: results
baseline: logistic
margin: 0.005
overwrite: false
n_jobs: 1
histogram: true
review: null
trace_auc: false
scores_format: csv
scores_rows: all
tune: false
tuning:
  candidates: 5
  folds: 3
metric:
  max_fpr: 0.1
# Column options that every dataset of aucopt's takes.
dataset:
  scores: null
  increasing: null
  decreasing: null
  special: null
  segment: null
  period: null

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

      == Groups (choose with group=option) ==
      $APP_CONFIG_GROUPS
      == Settings (change with key=value; add a group choice to --help to see its keys) ==
      $CONFIG
      Use --hydra-help for Hydra's own flags.
