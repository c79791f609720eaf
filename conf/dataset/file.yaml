# A table of your own.
_target_: aucopt.data.datasets.files.load_file
name: null  # Its name in reports; by default the file's.
path: null  # The table.
target: null  # The column to predict.
positive: null  # Its positive value, or that of `event`. 0/1 and true/false need none.
ordered: null  # `true` if the target is a number, or its grades from lowest to highest.
event: null  # The target is a time, and this column says if it ended in the event.
within: null  # A column of groups. Only rows of one group make pairs.
test_path: null  # A separate file of test rows.
drop: []  # Columns to leave out.
keep: []  # The only columns to use.
categorical: []  # Columns that are categories, whatever they look like.
weight: null  # A column of weights.
group: null  # A column of groups, whose rows stay on one side of each split.
time: null  # A column of times.
time_format: null  # Such as `%d/%m/%Y`. Numbers, and dates that read only one way, need none.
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
