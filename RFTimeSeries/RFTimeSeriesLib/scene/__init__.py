"""MRML nodes to and from the logic's types. Nothing here needs Qt or the desktop application."""
