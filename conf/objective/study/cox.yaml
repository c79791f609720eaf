_target_: aucopt.CoxRegression
alpha: 0.0
name: cox
grid:
  alpha: [0.0, 1.0, 10.0, 100.0, 1.0e+3, 1.0e+4, 1.0e+6]
