_target_: aucopt.load_bundled
table: page-blocks0
