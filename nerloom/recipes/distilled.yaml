# The `accurate` system labels raw text, and `fast` ones learn from it. No published model needs torch.
extends: fast
systems:
  teacher:
    like: crf
    features: [encoder]
    publishable: false
  student:
    like: crf
    harvest_from: teacher
  stacked_student:
    like: stacking
    harvest_from: teacher
harvest:
  max_words: 500000
