# Computing jobs, graded from very fast to long.
_target_: aucopt.load_bundled
table: job_lengths
target: length
ordered: [VF, F, M, L]
