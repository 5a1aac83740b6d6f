"""Token columns, and the templates that turn them into a learner's input."""
