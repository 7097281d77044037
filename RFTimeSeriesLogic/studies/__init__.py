"""Cohorts, and the work that is done on them."""
