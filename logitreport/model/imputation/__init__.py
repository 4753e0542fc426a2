"""Multiple imputation: drawing the tables, pooling their fits, and filling in new rows."""
