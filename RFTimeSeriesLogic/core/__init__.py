"""Recordings, geometry, regions, cells and feature tables: the types that all else shares."""
