"""Real AdaBoost.MH over decision stumps, as in Yu, Carpuat and Wu (2006)."""
