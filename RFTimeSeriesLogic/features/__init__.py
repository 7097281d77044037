"""Feature sets, one file for each."""
