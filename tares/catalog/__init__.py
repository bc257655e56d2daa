"""YAML in, checked and frozen objects out."""
