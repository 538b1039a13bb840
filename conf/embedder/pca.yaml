# Principal components.
_target_: fewlabel.embedders.PCAEmbedder
n_components: 8
standardize: false # Scale each component to unit variance on the pool.
