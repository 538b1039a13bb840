# The report maps the units and shows what each does. The sweep trains one network a repeat, and
# shows how many of those units the label needs.
title: "What the embedding means, and how many of its units count"
paper: null
grids:
  - - dataset.missing=drop
    - embedder=vae
    - embedder.keep=1,2,4,8
    - model=lr
