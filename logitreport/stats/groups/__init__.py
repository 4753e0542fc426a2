"""Comparing one column between groups of rows: tests and standardised differences."""
