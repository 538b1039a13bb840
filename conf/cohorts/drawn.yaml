# Cohorts of the student paper's shapes, drawn anew for each repeat from the labelled rows.
use: null # A list of names. By default all.
balanced:
  positive: 47
  negative: 36
imbalanced:
  positive: 8
  negative: 147
