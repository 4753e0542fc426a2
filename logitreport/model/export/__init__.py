"""A saved model as SQL, plain Python or a workbook."""
