"""The `rfts` command."""
