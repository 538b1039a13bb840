# Logistic regression, with the rarer class up-sampled by ADASYN. Needs the extra 'upsampling'.
_target_: fewlabel.models.UpsampledClassifier
estimator: # Any classifier.
  _target_: fewlabel.models.LogisticClassifier
  C: 1.0
sampler: adasyn
n_neighbors: 5 # A class with too few rows uses all that it has.
