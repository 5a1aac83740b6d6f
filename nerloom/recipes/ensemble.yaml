# All three learners under one second stage, which then learns from the raw text that it is sure of.
systems:
  crf:
    learner: crf
    features: [local, document, name_lists, word_vectors]
  memory:
    learner: memory
    features: [memory_paper, seed_bits]
    window: 1
  boosting:
    learner: boosting
    features: [boosting_paper, conjunctions, list_marks]
  stacking:
    like: crf
    builds_on: [crf]
    features: [other_mentions]
  ensemble:
    like: crf
    builds_on: [crf, memory, boosting]
    features: [other_mentions, votes]
  self_trained:
    like: ensemble
    harvest_from: ensemble
tune:
  grids:
    memory:
      k: [5, 9, 15, 21]
      vote: [inverse_distance, inverse_linear]
harvest:
  max_words: 250000
