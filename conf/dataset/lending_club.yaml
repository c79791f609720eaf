_target_: aucopt.load_bundled
table: lending_club
