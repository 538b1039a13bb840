# The student paper reports a preliminary gain of 2-3% AUC for the decoder over ADASYN. Class
# weights balance the classes as up-sampling does, without any new rows.
title: "Up-sampling the rare class from the decoder, against ADASYN and SMOTE"
paper: null
grids:
  - - cohorts.use=[imbalanced]
    - embedder=vae
    - model=lr,lr_decoder,lr_adasyn,lr_smote
    - model.class_weight=null,balanced
