"""The functions that fill checkpoints. They import little, since a step's key covers all of it."""
