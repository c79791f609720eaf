defaults:
  - iris
  - _self_

name: iris
