"""A model that came from elsewhere: an equation, a column of scores or a saved model."""
