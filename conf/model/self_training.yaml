# Logistic regression that gives its confident labels to a sample of the pool, and learns from them.
_target_: fewlabel.models.SelfTrainedClassifier
C: 1.0 # Smaller is a stronger penalty.
class_weight: balanced # Or null, with which a rare class gets next to no rows from the pool.
threshold: 0.75 # The probability above which a row of the pool gets a label.
max_iter: 10 # Rounds of labelling at most.
max_splits: ${budget.baseline_splits}
