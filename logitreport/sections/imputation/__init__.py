"""What was missing, what was imputed, and what the complete rows alone would say."""
