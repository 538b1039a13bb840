# Only a VAE can leave a cell out of its likelihood: for PCA, mask would repeat impute.
title: "Dropping, imputing and masking missing values"
paper: null
grids:
  - - dataset.missing=drop,impute,mask
    - dataset.remove_cells=0,0.1,0.3
    - embedder=vae
    - model=lr
  - - dataset.missing=drop,impute
    - dataset.remove_cells=0,0.1,0.3
    - embedder=pca
    - model=lr
