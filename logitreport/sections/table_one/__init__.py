"""The table of characteristics: overall and by group, with tests and differences."""
