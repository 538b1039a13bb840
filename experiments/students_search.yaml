# Each search sees the training split alone.
title: "Randomised hyper-parameter search against default settings"
paper: students
grids:
  - - dataset.missing=drop
    - embedder=vae
    - model=lr,lr_search,nb,nb_search,svm,svm_search
