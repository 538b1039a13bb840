# A support vector machine with balanced class weights and Platt probabilities.
_target_: fewlabel.models.SVMClassifier
C: 1.0 # Smaller is a stronger penalty.
kernel: rbf # Or linear, which suits TF-IDF.
gamma: scale # Or a number. scale is 1 / (columns x variance) of the training rows.
gamma_factor: 1.0 # Multiplies gamma.
class_weight: balanced # Or null.
