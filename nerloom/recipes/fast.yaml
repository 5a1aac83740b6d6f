# A CRF with name lists and word vectors, then a second one that sees how the first tagged the document.
systems:
  crf:
    learner: crf
    features: [local, document, known_words, name_lists, word_vectors]
  lone_sentences:  # trained without document context, so it does better where there is none
    like: crf
    for_lone_sentences_of: [crf, stacking]
  stacking:
    like: crf
    builds_on: [crf]
    features: [other_mentions]
by_language:
  zh:
    systems:
      crf:
        settings: {cost: 1.5, miss_cost: 0, word_dropout: 0.2, temperature: 1.2}
