# `fast` plus a frozen pretrained encoder. Its states replace the word vectors, which overfit beside them,
# and the settings make the CRF lean on them rather than on the words that it has seen.
extends: fast
systems:
  crf:
    features: [local, document, name_lists, word_clusters, encoder]
    settings: {dense_rate: 12, dropout: 0.5, word_dropout: 0.5, cost: 3}
  uncased:  # reads no encoder, which does better than it on headlines and rows of names
    stands_in: {odd_case: [], no_capitals: [crf, stacking]}
  quick:  # decides the sentences that it is sure of, so that the encoder need not read them
    learner: crf
    features: [local, document, known_words, name_lists, word_vectors]
    stands_in: {sure: [crf, stacking]}
by_language:
  zh:
    systems:
      uncased: null
      quick:
        settings: {cost: 1.5, miss_cost: 0, word_dropout: 0.2, temperature: 1.2}
