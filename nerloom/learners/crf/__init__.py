"""A linear-chain conditional random field over BIOES tags."""
