# A CRF with name lists and word vectors, then a second one that sees how the first tagged the document.
systems:
  crf:
    learner: crf
    features: [local, document, name_lists, word_vectors]
  stacking:
    like: crf
    builds_on: [crf]
    features: [other_mentions]
by_language:
  zh:
    systems:
      crf:
        settings: {miss_cost: 0}
