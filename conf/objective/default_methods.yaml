# Stands for the methods that `aucopt compare` fits: the usual objectives and baselines for the
# table's kind of target. A method that cannot do what the table asks is left out, with a note.
_target_: null
_by_method_: {}
