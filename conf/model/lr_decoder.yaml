# Logistic regression, with the rarer class up-sampled from the decoder of a VAE embedder.
_target_: fewlabel.models.UpsampledClassifier
estimator: # Any classifier.
  _target_: fewlabel.models.LogisticClassifier
  C: 1.0
sampler: decoder
