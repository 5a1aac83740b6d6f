# Hendrickx and van den Bosch 2003. The settings below are the paper's; they apply when tuning is off.
segment:
  corpus_columns: true
systems:
  initial:
    learner: memory
    features: [memory_paper]
    window: 1
    settings: {metric: mvdm, weighting: gain_ratio, k: 21, vote: inverse_linear}
  seed_lists:
    like: initial
    features: [seed_bits]
    settings: {k: 5, vote: inverse_distance}
  stacking:
    like: seed_lists
    builds_on: [seed_lists]
    features: [tag_window]
  unannotated:
    like: stacking
    harvest_from: stacking
    settings: {reweigh: true}
tune:
  grids:
    initial: &paper_grid
      metric: [overlap, mvdm]
      weighting: [information_gain, gain_ratio, chi_square, shared_variance]
      k: [5, 9, 13, 15, 17, 19, 21, 25, 29]
      vote: [majority, inverse_distance, inverse_linear, decay_1, decay_4]
      window: [0, 1, 2]
    seed_lists: *paper_grid
by_language:
  de:
    systems:
      initial: {window: 2}
      seed_lists: {settings: {k: 9}}
    harvest:
      max_words: 250000
