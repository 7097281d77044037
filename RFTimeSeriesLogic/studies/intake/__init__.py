"""From a pathology spreadsheet and a folder of recordings to a cohort table."""
