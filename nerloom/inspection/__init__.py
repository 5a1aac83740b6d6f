"""Looking into a model: why it found an entity, and what to annotate next."""
