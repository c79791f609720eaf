# The default comparison: the usual objectives and baselines for each table's kind of target. One that
# cannot do what the table asks is left out, and a note says so.
_target_: null
_by_method_: {}
