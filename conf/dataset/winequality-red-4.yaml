_target_: aucopt.data.datasets.bundled.load_bundled
table: winequality-red-4
