"""What the stages are declared with, and what they run in."""
