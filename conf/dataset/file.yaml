# A table of your own. Like every dataset it also takes the roles of columns, such as `target`.
_target_: aucopt.load_file
name: null  # Its name in reports; by default the file's.
path: null  # The table.
test_path: null  # A separate file of test rows.
format: null  # Such as `csv` or `excel`; by default from the file's suffix.
sep: null  # The field separator; by default found in the file.
decimal: null  # The decimal mark.
thousands: null  # The thousands separator.
encoding: null  # Of the text; by default UTF-8.
na_values: []  # Further markers of a missing value.
keep_default_na: true  # `false` makes the usual markers ordinary text, as for a region called `NA`.
sheet: null  # Of an Excel file; by default the first.
header: null  # `false` if there is none. The columns are then named 0, 1, …
skiprows: 0  # Lines to leave out: a count from the top, or their numbers from 1, as in `[2,57]`.
skipfooter: 0  # Lines to leave out at the end.
quoting: null  # `false` reads quotes as ordinary characters.
