# Kernel PCA's components are small, so a fixed penalty weighs more on them than on its rivals'.
title: "Kernel PCA with and without scaled components"
paper: students
grids:
  - - dataset.missing=drop
    - embedder=kpca
    - embedder.standardize=false,true
    - model=lr,nb,svm
