# The paper's expert features are unpublished. Level, spread and trend per task stand in for them.
title: "The VAE against expert features"
paper: students
grids:
  - - dataset.missing=drop
    - embedder=expert,vae
    - model=lr,nb
