# Each value of this column is one fold's test rows.
column: ???
