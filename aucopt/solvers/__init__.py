"""The optimisers of linear coefficients, which know nothing of tables, files or configs."""
