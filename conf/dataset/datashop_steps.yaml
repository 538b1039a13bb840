# @package _global_
# A DataShop student-step export: the time of each step, and whether it was right at once.
defaults:
  - log
  - _self_

dataset:
  student: Anon Student Id
  order: First Transaction Time
  values: [Step Duration (sec), First Attempt]
  transform: [log1p, none] # Durations are whole seconds, and often 0.
  steps: 20
  task_separator: "~~"
  outcomes: [correct=1, incorrect=0, hint=0, unknown=NA, study=NA]
