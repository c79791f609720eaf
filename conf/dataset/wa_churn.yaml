_target_: aucopt.load_bundled
table: wa_churn
