"""Likelihood maps, feature maps and their pictures."""
