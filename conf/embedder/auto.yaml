# The recommended embedding, for model=auto. For texts it means features=combined, passed on whole.
_target_: fewlabel.embedders.AutoEmbedder
