"""The scripts that make the tutorials' example files and figures."""
