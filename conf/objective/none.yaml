# Fits nothing: only the columns in dataset.scores are compared.
_target_: null
