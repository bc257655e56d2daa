"""The values every other package shares, and masking."""
