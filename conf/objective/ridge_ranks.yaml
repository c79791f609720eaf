# Ridge regression of an ordered target's ranks.
defaults:
  - ridge
  - _self_

on_ranks: true
