# @package _global_
# 6,146 Chinese app descriptions: education against the rest. Downloaded once.
defaults:
  - override /features: word2vec

study: text
dataset:
  _target_: fewlabel.data.read_iflytek
  name: iflytek
  language: zh
  sample: balanced # Every education text and as many others. Or a number, or null for all.
  seed: ${seed}
  prevalence: null # The share of positives in the population. By default the corpus's.
