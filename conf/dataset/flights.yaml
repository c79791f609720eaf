_target_: aucopt.data.bundled.load_bundled
table: flights
