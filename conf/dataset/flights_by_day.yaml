_target_: aucopt.data.datasets.bundled.load_bundled
table: flights_by_day
target: late
within: date
