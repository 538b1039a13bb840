# Gaussian naive Bayes with its smoothing, searched inside each training split.
_target_: fewlabel.models.RandomSearchClassifier
estimator: # The first candidate.
  _target_: fewlabel.models.NaiveBayesClassifier
  var_smoothing: 1.0e-9
ranges: # Draws are log-uniform.
  var_smoothing: [1.0e-4, 10.0]
n_candidates: ${budget.search_candidates}
max_splits: ${budget.search_splits}
