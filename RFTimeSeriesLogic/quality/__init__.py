"""Checks of whether a recording can be trusted."""
