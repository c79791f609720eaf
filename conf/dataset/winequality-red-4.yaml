_target_: aucopt.load_bundled
table: winequality-red-4
