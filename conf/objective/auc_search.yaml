# A linear score that maximises the exact AUC, by annealing and line searches.
_target_: aucopt.AUCSearch
effort: 1.0
l2: 0.0
grid:
  l2: [1000.0, 100.0, 10.0, 1.0, 0.1, 1.0e-2, 1.0e-3, 1.0e-4, 1.0e-5, 1.0e-6, 1.0e-7]
