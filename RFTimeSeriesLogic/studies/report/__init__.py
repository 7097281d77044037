"""What a study writes: its tables, maps, figures and one page."""
