# Randomly drawn rows of two classes. The columns are independent and the classes differ by a shift,
# so the best possible score is known.
_target_: aucopt.load_synthetic
n_rows: 2000  # The number of rows to draw.
n_test: 0  # The number of further rows to draw, as the test set of `split=holdout`.
n_features: 10  # The number of columns to draw.
positive_share: 0.3  # The share of the rows that are positive.
separation: 1.5  # The distance between the two classes' means. With the other defaults, the best possible AUC is Φ(separation/√2), where Φ is the normal distribution function.
label_noise: 0.0  # The share of the training labels that are flipped. Test labels stay true.
outliers: 0.0  # The share of the rows that are replaced by noise 20 times as wide.
tails: null  # If given, values come from Student's t with this many degrees of freedom, in place of the normal distribution.
skew: 0.0  # How skewed the columns are. Each value x becomes (e^(skew·x) − 1)/skew, and 0 leaves it unchanged.
spread: 1.0  # The factor by which the positives are more spread out than the negatives, in every second column.
best: true  # Whether each comparison includes the true likelihood ratio, as the score "best possible".
draw: 0  # The random seed of the table. The setting `seed` affects only the split and the fit.
