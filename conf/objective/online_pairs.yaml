# A linear score that is learnt one row at a time. Each row is paired with a sample of earlier rows
# of the other class.
_target_: aucopt.OnlinePairs
l2: 1.0e-3
loss: hinge
pool_size: 1000
pairs_per_row: 16
learning_rate: 1.0
epochs: 1
shuffle: true
grid:
  l2: [1000.0, 100.0, 10.0, 1.0, 0.1, 1.0e-2, 1.0e-3, 1.0e-4, 1.0e-5, 1.0e-6, 1.0e-7]
