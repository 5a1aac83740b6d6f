# Yu, Carpuat and Wu 2006. The second system is trained only when there are name lists.
systems:
  boosting:
    learner: boosting
    features: [boosting_paper, conjunctions]
    window: 3
  gazetteer:
    like: boosting
    features: [list_marks]
