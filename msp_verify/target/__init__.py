"""Text, files and tables to an exact target."""
