"""Simulated RF time series with known truth."""
