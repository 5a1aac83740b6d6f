"""Memory-based learning: exact k-nearest-neighbour classification, by the rules of TiMBL."""
