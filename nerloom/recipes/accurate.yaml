# `fast` plus a frozen pretrained encoder. The plain CRF stays, to show what the encoder adds.
extends: fast
systems:
  stacking: null
  encoder:
    like: crf
    features: [encoder]
