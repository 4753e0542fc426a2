"""A scorecard's development document."""
