"""Using the model on one case: a calculator in the HTML report, and a nomogram."""
