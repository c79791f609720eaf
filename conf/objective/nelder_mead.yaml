# A linear score that maximises the exact training AUC, by Nelder and Mead's simplex search.
_target_: aucopt.NelderMeadAUC
max_iter: 1000
restarts: 0
ties: strict
tol: 1.0e-8
grid: {}  # It has no penalty to tune.
