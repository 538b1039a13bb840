# Level, spread and trend of each task over the steps: a stand-in for expert features.
_target_: fewlabel.embedders.ExpertEmbedder
standardize: true # Scale each summary to unit variance on the pool.
