"""The stages of the chain: each reads checkpoints, calls the library and writes checkpoints."""
