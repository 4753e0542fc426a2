"""The validation of a given model: its own study, results and sections."""
