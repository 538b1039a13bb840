# @package _global_
# A DataShop transaction export: the time and outcome of each first attempt at a step.
defaults:
  - log
  - _self_

dataset:
  student: Anon Student Id
  order: Time
  values: [Duration (sec), Outcome]
  transform: [log1p, none] # Durations are whole seconds, and often 0.
  steps: 20
  task_separator: "~~"
  where: [Attempt At Step == 1, Outcome == CORRECT|INCORRECT|HINT] # An override replaces these.
  outcomes: [CORRECT=1, INCORRECT=0, HINT=0]
