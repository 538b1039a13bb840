# The student paper reports a preliminary gain of 2-3% AUC for the decoder over ADASYN, on random
# subsets of its balanced cohort. The rare cohort runs too, as up-sampling has most to do there.
# Class weights balance the classes as up-sampling does, without any new rows.
title: "Up-sampling from the decoder, against ADASYN and SMOTE"
paper: null
grids:
  - - dataset.missing=drop
    - protocol=sizes
    - protocol.sizes=${budget.upsampling_sizes}
    - embedder=vae
    - model=lr,lr_decoder,lr_adasyn,lr_smote
    - model.class_weight=null,balanced
