"""One module for each part of the report: what it computes, and its frozen result."""
