"""Credit scorecards: which characteristics stay, and their points and grades."""
