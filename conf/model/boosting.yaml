# Gradient boosting, with trees and leaves small enough for a few dozen labels.
_target_: fewlabel.models.BoostingClassifier
n_estimators: 100
learning_rate: 0.05
max_depth: 2
min_samples_leaf: 3 # No more than the rarer class has training rows.
subsample: 0.7 # The share of the rows that each tree sees.
max_splits: ${budget.baseline_splits}
