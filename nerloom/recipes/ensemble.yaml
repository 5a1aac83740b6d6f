# `fast`, and then all three learners under one second stage, which also learns from the raw text.
extends: fast
systems:
  memory:
    learner: memory
    features: [memory_paper, seed_bits]
    window: 1
  boosting:
    learner: boosting
    features: [boosting_paper, conjunctions, list_marks]
    settings: {rounds: 5000, choose_rounds: false}
  ensemble:
    like: stacking
    builds_on: [crf, memory, boosting]
    features: [votes]
  self_trained:
    like: ensemble
    harvest_from: ensemble
featurize:
  sets:
    votes: ["tag:memory[0] tag:boosting[0]"]  # with the first CRF's tag too, it scores lower in English
tune:
  grids:
    memory:
      k: [5, 9, 15, 21]
      vote: [inverse_distance, inverse_linear]
harvest:
  max_words: 250000
