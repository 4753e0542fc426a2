"""Terms to matrix, the training procedure that validation repeats, and the saved model."""
