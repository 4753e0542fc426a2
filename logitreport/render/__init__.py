"""Plain results to HTML, PDF, Word and Excel. Nothing here computes a statistic."""
