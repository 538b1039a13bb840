# Kernel PCA with an RBF kernel: exact up to 10,000 rows, and approximate above.
_target_: fewlabel.embedders.KernelPCAEmbedder
n_components: 8
gamma: null # By default 1 / the number of columns.
standardize: false # Scale each component to unit variance on the pool.
