# Two classes whose columns are independent and differ by a shift, so that the best score is known.
_target_: aucopt.load_synthetic
n_rows: 2000  # The rows to draw.
n_test: 0  # Further rows, which are the test set of `split=holdout`.
n_features: 10  # The columns to draw.
positive_share: 0.3  # The share of positives.
separation: 1.5  # With no other change, the best AUC is Φ(separation/√2).
label_noise: 0.0  # The share of labels that are flipped when they train. Test labels are clean.
outliers: 0.0  # The share of rows replaced by noise 20 times as wide.
tails: null  # Degrees of freedom of Student's t, in place of the normal.
skew: 0.0  # Each value x becomes (e^(skew·x) − 1)/skew.
spread: 1.0  # The positives' scale in every second column.
best: true  # Add the likelihood ratio to each comparison, as the score "best possible".
draw: 0  # Seeds the table. `seed` seeds only the split and the fit.
