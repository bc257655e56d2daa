"""The journal of facts, its folds, the archive, and moving them between machines."""
