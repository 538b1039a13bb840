title: "The recommended method against the student paper's"
paper: null
grids:
  - - dataset.missing=drop
    - embedder=auto
    - model=auto
  - - dataset.missing=drop
    - embedder=direct,pca,kpca,vae
    - model=lr,nb,svm
