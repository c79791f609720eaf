"""One module for each command. Its `main` takes the command's name and its arguments."""
