# Runs every stage on the bundled sample, which is model-written and model-labelled.
# Only `data.train` is required. docs/configuration.md lists every key.

language: en                  # any ISO 639 code; by default zh for mostly Han text, else en
recipe: ensemble              # fast (the default), ensemble, memory or boosting
data:                         # each a file, folder, glob or list, relative to this file; .gz is fine
  train: nerloom/sample/en/train.jsonl      # annotated text to learn from
  dev: nerloom/sample/en/dev.jsonl          # chooses the system; by default a tenth of train
  test: nerloom/sample/en/test.jsonl        # only ever scored
  unannotated: nerloom/sample/en/raw.txt    # raw text, a document a line
  gazetteers: nerloom/sample/en/lists/      # a name a line, in files named after their label
storage: .nerloom             # checkpoints and published models
seed: 0                       # the same data and seed give the same model

# One optional section a stage, over the recipe's own settings.
gazetteer:
  case: ignore                # or match
  mode: features              # or force, to tag every listed name whatever the model thinks
tune:
  enabled: true               # false keeps the recipe's settings
train:
  folds: 5                    # of out-of-fold predictions, for a second stage to learn from
harvest:
  max_words: 250000           # of raw text for the teacher to label
  min_confidence: 0.9         # that a sentence's least sure token needs
publish:
  tolerance: 0.5              # F1 points that a new model may lose and still go live
