# A neural network under the usual loss for its target: cross-entropy, squared error or Cox's loss.
_target_: aucopt.NetworkRanker
loss: null
module: null
optimizer: null
warm_up: 0
warm_up_learning_rate: 3.0e-3
positives_per_batch: null
device: auto
class_weight: null
hidden: [64, 32]
learning_rate: 3.0e-3
weight_decay: 1.0e-2
batch_size: 256
max_epochs: auto
patience: auto
min_steps: 30
start_at_base_rate: true
validation_share: 0.2
grid:
  learning_rate: [3.0e-4, 1.0e-3, 3.0e-3, 1.0e-2, 3.0e-2, 0.1, 0.3]
