# @package _global_
# 10,000 English DBpedia abstracts: educational institutions against the rest. Downloaded once.
defaults:
  - override /features: word2vec

study: text
dataset:
  _target_: fewlabel.data.read_dbpedia
  name: dbpedia
  language: en
  sample: balanced # Every education text and as many others. Or a number, or null for all.
  seed: ${seed}
  prevalence: null # The share of positives in the population. By default the corpus's.
