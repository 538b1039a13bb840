# Gaussian naive Bayes.
_target_: fewlabel.models.NaiveBayesClassifier
var_smoothing: 1.0e-9 # This share of the largest variance is added to every variance.
