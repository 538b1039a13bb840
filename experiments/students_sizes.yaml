title: "Embeddings by training size (Figure 5)"
paper: students
grids:
  - - dataset.missing=drop
    - cohorts.use=[balanced]
    - protocol=sizes
    - protocol.sizes=${budget.cohort_sizes}
    - embedder=direct,pca,kpca,vae
    - model=lr,nb,svm
