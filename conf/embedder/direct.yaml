# No embedding: the model sees the features as they are.
_target_: fewlabel.embedders.DirectEmbedder
