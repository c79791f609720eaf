_target_: aucopt.load_bundled
table: mlc_churn
