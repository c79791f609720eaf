"""Planning, fitting, measuring and storing runs. Editing this code makes stored runs refit."""
