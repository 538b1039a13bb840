# Published values, measured by the paper's authors on their private data. None is ours.
# S-NB has its own features, developed on the balanced cohort; embedder=expert only stands in.
# For CNN-SAE + LR the section's text gives 0.77, and Table 1 gives 0.78.
source: Klingler et al., section 4.2
reference: >-
  Klingler, Wampfler, Käser, Solenthaler and Gross, Efficient Feature Embeddings for
  Student Classification with Variational Auto-encoders
values:
  - {name: S-NB, cohort: imbalanced, embedder: expert, model: nb, scores: {auc: 0.67}}
  - {name: CNN-SAE + LR, cohort: imbalanced, embedder: vae, model: lr, scores: {auc: 0.77}}
  - {name: S-NB, cohort: balanced, embedder: expert, model: nb, scores: {auc: 0.94}}
  - {name: CNN-SAE + NB, cohort: balanced, embedder: vae, model: nb, scores: {auc: 0.86}}
