"""The checkpoint store and the model registry."""
