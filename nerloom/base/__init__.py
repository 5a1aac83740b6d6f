"""What every other package builds on: arrays, hashing, kernels, threads and errors."""
