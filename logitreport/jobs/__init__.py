"""Whole jobs: an analysis, its segments, predictions and monitoring, and writing their files."""
