# Logistic regression with its penalty, searched inside each training split.
_target_: fewlabel.models.RandomSearchClassifier
estimator: # The first candidate.
  _target_: fewlabel.models.LogisticClassifier
  C: 1.0
  class_weight: null
ranges: # Draws are log-uniform.
  C: [1.0e-3, 1.0e+3]
n_candidates: ${budget.search_candidates}
max_splits: ${budget.search_splits}
