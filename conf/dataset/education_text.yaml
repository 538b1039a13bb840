# @package _global_
# The text paper's shape, 2,663 texts: simulated unless a path is given.
defaults:
  - override /features: word2vec

study: text
dataset:
  _target_: fewlabel.data.read_education_text
  name: education_text
  language: en
  seed: 0 # The simulator's own, so that another study seed sees the same texts.
  sample: null
  prevalence: null
  path: null # A real corpus. The keys below describe it as for dataset=corpus.
  text: null
  label: null
  positive: null # By default education.
  negative: null
  classes: null
  id: null
  cohort: null
  group: null
  subgroups: null
  labels: null
  labels_id: null
  unlabeled: null
  format: null
  encoding: null
  decode_errors: null
