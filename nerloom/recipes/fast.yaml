# A CRF with name lists and word vectors, then a second one that sees how the first tagged the document.
systems:
  crf:
    learner: crf
    features: [local, document, known_words, name_lists, word_vectors]
  uncased:  # reads no case, for text that is in lower case, in capitals or in title case
    like: crf
    stands_in: {odd_case: [crf, stacking]}
  lone_sentences:  # trained without document context, so it does better where there is none
    like: crf
    stands_in: {lone_sentence: [crf, stacking]}
  stacking:
    like: crf
    builds_on: [crf]
    features: [other_mentions, other_layers]
  from_lists: &from_lists  # only with few annotations or none, lists, and plenty of raw text
    learner: crf
    features: [local, name_lists, word_vectors]
    settings: {harvest_passes: 3, harvest_weight: 2, unmarked: 0.87, dense_rate: 1}
    harvest_from: lists
  uncased_from_lists:
    <<: *from_lists
    stands_in: {odd_case: [from_lists]}
by_language:
  zh:
    systems:
      uncased: null
      uncased_from_lists: null
      crf:
        settings: {cost: 1.5, miss_cost: 0, word_dropout: 0.2, temperature: 1.2}
