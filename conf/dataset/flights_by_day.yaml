# Late flights, compared within each day.
_target_: aucopt.load_bundled
table: flights_by_day
target: late
within: date
