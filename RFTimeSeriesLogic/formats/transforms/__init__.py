"""ITK transform files, as poses and as fusions."""
