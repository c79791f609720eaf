"""The script that rebuilds the tables bundled with aucopt from their sources."""
