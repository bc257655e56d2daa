"""What `tares init` writes: a starter catalog and the workflows."""
