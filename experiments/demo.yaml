# Both studies on their simulated data, at the default budget but with fewer methods and sizes.
title: "A first look at both studies"
paper: null
grids:
  - - dataset=calcularis
    - protocol.repeats=${budget.demo_repeats}
    - embedder=direct,pca,kpca,vae
    - model=lr,nb,svm
  - - dataset=education_text
    - protocol=sizes
    - protocol.sizes=${budget.demo_sizes}
    - model=lr,gpr,sgp,dgp
