"""The HTTP service that `nerloom api` runs."""
