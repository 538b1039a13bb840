# Logistic regression with an L2 penalty.
_target_: fewlabel.models.LogisticClassifier
C: 1.0 # Smaller is a stronger penalty.
l1_ratio: 0.0 # The share of the penalty that is L1. Above 0 is much slower.
class_weight: null # Or balanced.
