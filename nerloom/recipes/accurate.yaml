# `fast` plus a frozen pretrained encoder. Its states replace the word vectors, which overfit beside them,
# and the settings make the CRF lean on them rather than on the words that it has seen.
extends: fast
systems:
  crf:
    features: [local, document, name_lists, word_clusters, encoder]
    settings: {dense_rate: 12, dropout: 0.5, word_dropout: 0.5, cost: 3}
