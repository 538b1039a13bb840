title: "Gradient boosting and self-training against logistic regression"
paper: null
grids:
  - - embedder=pca,kpca
    - model=lr,boosting,self_training
