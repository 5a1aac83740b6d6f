"""Why a model found an entity, or did not."""
