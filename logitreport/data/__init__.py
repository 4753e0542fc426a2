"""Read, type and split a table."""
