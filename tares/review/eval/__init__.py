"""Scores a catalog, or several models, on cases with known answers."""
