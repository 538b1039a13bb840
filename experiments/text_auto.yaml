# With the extra 'sentence', add features.sentence=false,true.
title: "The recommended method against TF-IDF with a linear SVM"
paper: null
grids:
  - - dataset=education_text
    - protocol=sizes
    - protocol.sizes=[0.15,0.75]
    - embedder=auto
    - model=auto
  - - dataset=education_text
    - protocol=sizes
    - protocol.sizes=[0.15,0.75]
    - features=tfidf
    - model=svm
    - model.kernel=linear
