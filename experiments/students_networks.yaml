title: "S-SAE and CNN-SAE, with and without feature selection (Figure 3)"
paper: students
grids:
  - - dataset.missing=drop
    - embedder=s_sae,s_sae_fs,cnn_sae,cnn_sae_fs
    - model=lr,nb
