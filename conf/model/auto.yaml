# The recommended model, for embedder=auto: Bayesian ridge regression with calibrated probabilities.
_target_: fewlabel.models.AutoClassifier
