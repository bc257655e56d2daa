"""Tares: an AI SRE that needs no server."""
