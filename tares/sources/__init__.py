"""Connectors and log formats, behind rollups and samples."""
