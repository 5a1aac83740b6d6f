# The `accurate` systems label raw text, and `fast` ones learn from it. No published model needs torch.
extends: fast
systems:
  encoder:
    learner: crf
    features: [local, document, name_lists, word_clusters, encoder]
    settings: {dense_rate: 12, dropout: 0.5, word_dropout: 0.5, cost: 3}
    publishable: false
  teacher:
    like: encoder
    builds_on: [encoder]
    features: [other_mentions, other_layers]
    publishable: false
  student:
    like: crf
    harvest_from: teacher
  stacked_student:
    like: stacking
    harvest_from: teacher
harvest:
  max_words: 500000
  min_confidence: 0  # the sentences that the teacher doubts have the most to teach
