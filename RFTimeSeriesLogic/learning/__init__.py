"""Estimators, folds and statistics. Knows arrays, not ultrasound."""
