# Published values, measured by the paper's authors on their private data. None is ours.
# significant: the paper's asterisks, from an independent t-test with Bonferroni's correction.
source: Klingler et al., Table 1
reference: >-
  Klingler, Wampfler, Käser, Solenthaler and Gross, Efficient Feature Embeddings for
  Student Classification with Variational Auto-encoders
values:
  - {name: Direct + LR, cohort: imbalanced, embedder: direct, model: lr,
     scores: {auc: 0.53, rmse: 0.27, aupr: 0.18, accuracy: 0.91}}
  - {name: PCA + LR, cohort: imbalanced, embedder: pca, model: lr,
     scores: {auc: 0.54, rmse: 0.25, aupr: 0.17, accuracy: 0.93}}
  - {name: Kernel PCA + LR, cohort: imbalanced, embedder: kpca, model: lr,
     scores: {auc: 0.61, rmse: 0.25, aupr: 0.16, accuracy: 0.93}}
  - {name: CNN-SAE + LR, cohort: imbalanced, embedder: vae, model: lr,
     scores: {auc: 0.78, rmse: 0.24, aupr: 0.28, accuracy: 0.94},
     significant: [auc, rmse, aupr, accuracy]}
  - {name: Direct + NB, cohort: imbalanced, embedder: direct, model: nb,
     scores: {auc: 0.51, rmse: 0.29, aupr: 0.23, accuracy: 0.91}}
  - {name: PCA + NB, cohort: imbalanced, embedder: pca, model: nb,
     scores: {auc: 0.50, rmse: 0.29, aupr: 0.10, accuracy: 0.90}}
  - {name: Kernel PCA + NB, cohort: imbalanced, embedder: kpca, model: nb,
     scores: {auc: 0.57, rmse: 0.28, aupr: 0.20, accuracy: 0.91}}
  - {name: CNN-SAE + NB, cohort: imbalanced, embedder: vae, model: nb,
     scores: {auc: 0.70, rmse: 0.25, aupr: 0.24, accuracy: 0.93},
     significant: [auc, rmse, accuracy]}
  - {name: Direct + SVM, cohort: imbalanced, embedder: direct, model: svm,
     scores: {auc: 0.55, rmse: 0.25, aupr: 0.22, accuracy: 0.94},
     significant: [aupr]}
  - {name: PCA + SVM, cohort: imbalanced, embedder: pca, model: svm,
     scores: {auc: 0.40, rmse: 0.25, aupr: 0.08, accuracy: 0.94}}
  - {name: Kernel PCA + SVM, cohort: imbalanced, embedder: kpca, model: svm,
     scores: {auc: 0.42, rmse: 0.25, aupr: 0.09, accuracy: 0.93}}
  - {name: CNN-SAE + SVM, cohort: imbalanced, embedder: vae, model: svm,
     scores: {auc: 0.59, rmse: 0.25, aupr: 0.16, accuracy: 0.94}}
  - {name: Direct + LR, cohort: balanced, embedder: direct, model: lr,
     scores: {auc: 0.80, rmse: 0.44, aupr: 0.82, accuracy: 0.73}}
  - {name: PCA + LR, cohort: balanced, embedder: pca, model: lr,
     scores: {auc: 0.80, rmse: 0.42, aupr: 0.84, accuracy: 0.73}}
  - {name: Kernel PCA + LR, cohort: balanced, embedder: kpca, model: lr,
     scores: {auc: 0.80, rmse: 0.42, aupr: 0.83, accuracy: 0.75}}
  - {name: CNN-SAE + LR, cohort: balanced, embedder: vae, model: lr,
     scores: {auc: 0.83, rmse: 0.40, aupr: 0.84, accuracy: 0.77},
     significant: [auc, rmse]}
  - {name: Direct + NB, cohort: balanced, embedder: direct, model: nb,
     scores: {auc: 0.80, rmse: 0.49, aupr: 0.80, accuracy: 0.73}}
  - {name: PCA + NB, cohort: balanced, embedder: pca, model: nb,
     scores: {auc: 0.77, rmse: 0.46, aupr: 0.77, accuracy: 0.71}}
  - {name: Kernel PCA + NB, cohort: balanced, embedder: kpca, model: nb,
     scores: {auc: 0.76, rmse: 0.46, aupr: 0.76, accuracy: 0.70}}
  - {name: CNN-SAE + NB, cohort: balanced, embedder: vae, model: nb,
     scores: {auc: 0.86, rmse: 0.38, aupr: 0.86, accuracy: 0.80},
     significant: [auc, rmse, aupr, accuracy]}
  - {name: Direct + SVM, cohort: balanced, embedder: direct, model: svm,
     scores: {auc: 0.81, rmse: 0.42, aupr: 0.84, accuracy: 0.75},
     significant: [aupr]}
  - {name: PCA + SVM, cohort: balanced, embedder: pca, model: svm,
     scores: {auc: 0.79, rmse: 0.43, aupr: 0.81, accuracy: 0.73}}
  - {name: Kernel PCA + SVM, cohort: balanced, embedder: kpca, model: svm,
     scores: {auc: 0.80, rmse: 0.43, aupr: 0.83, accuracy: 0.73}}
  - {name: CNN-SAE + SVM, cohort: balanced, embedder: vae, model: svm,
     scores: {auc: 0.83, rmse: 0.40, aupr: 0.81, accuracy: 0.79},
     significant: [rmse, accuracy]}
