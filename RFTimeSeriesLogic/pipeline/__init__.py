"""Recipes, feature extraction, and the model with its file."""
