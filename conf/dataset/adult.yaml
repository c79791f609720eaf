_target_: aucopt.load_bundled
table: adult
