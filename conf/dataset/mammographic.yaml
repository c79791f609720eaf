_target_: aucopt.data.datasets.bundled.load_bundled
table: mammographic
