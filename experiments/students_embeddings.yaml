title: "The VAE against other embeddings (Figure 4, Table 1)"
paper: students
grids:
  - - dataset.missing=drop
    - embedder=direct,pca,kpca,vae
    - model=lr,nb,svm
