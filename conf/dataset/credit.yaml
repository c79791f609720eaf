# Credit card defaults, on the ten columns of the blog post.
_target_: aucopt.load_credit
all_columns: false  # Use every column of the credit table.
