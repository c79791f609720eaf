# A table of your own. Like every dataset it also takes the roles of columns, such as `target`.
_target_: aucopt.load_file
name: null  # The table's name in reports. By default it is the file's name.
path: null  # The path of the table's file.
test_path: null  # The path of a separate file of test rows. Its flag is `--test`.
format: null  # The file's format, such as `csv` or `excel`. By default the file's suffix decides.
sep: null  # The character between fields. By default aucopt finds it in the file.
decimal: null  # The decimal mark, such as the comma in `1,5`.
thousands: null  # The thousands separator, such as the point in `1.234,5`.
encoding: null  # The file's text encoding. By default it is UTF-8.
na_values: []  # Further texts that mean a missing value.
keep_default_na: true  # Whether the usual markers, such as `NA`, mean a missing value. Set it to `false` if, for example, a region is called `NA`.
sheet: null  # The sheet to read from an Excel file. By default it is the first.
header: null  # Set it to `false` if the file has no line of column names. The columns are then named 0, 1, …
skiprows: 0  # How many lines to skip at the top, or a list of the line numbers to skip, counted from 1, as in `[2,57]`.
skipfooter: 0  # How many lines to skip at the end.
quoting: null  # Set it to `false` to read quotation marks as ordinary characters.
