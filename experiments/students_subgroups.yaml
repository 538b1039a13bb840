# Dytective is broken down by sex and home language. On other data, set dataset.subgroups.
title: "Whom a screen fails: results by subgroup"
paper: null
grids:
  - - dataset=dytective
    - embedder=pca,kpca
    - model=lr,svm
