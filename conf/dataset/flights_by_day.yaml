# Late flights, compared within each day.
_target_: aucopt.data.datasets.bundled.load_bundled
table: flights_by_day
target: late
within: date
