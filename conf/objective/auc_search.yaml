_target_: aucopt.AUCSearch
effort: 1.0
