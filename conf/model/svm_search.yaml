# A support vector machine with its penalty and kernel width, searched inside each training split.
_target_: fewlabel.models.RandomSearchClassifier
estimator: # The first candidate.
  _target_: fewlabel.models.SVMClassifier
  C: 1.0
  kernel: rbf
  gamma_factor: 1.0
  class_weight: balanced
ranges: # Draws are log-uniform.
  C: [1.0e-2, 1.0e+2]
  gamma_factor: [1.0e-2, 10.0]
n_candidates: ${budget.search_candidates}
max_splits: ${budget.search_splits}
