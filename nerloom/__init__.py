"""Named-entity recognisers that train and tag on a CPU."""
