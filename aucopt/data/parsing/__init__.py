"""From raw cells to typed columns, labels and roles."""
