"""Arrays and weights in, numbers out. Nothing here knows a spec, a DataFrame or a file."""
