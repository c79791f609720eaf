defaults:
  - ridge
  - _self_

on_ranks: true
