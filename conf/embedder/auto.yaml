# The recommended embedding, for model=auto. For texts it brings features=combined with it.
_target_: fewlabel.embedders.AutoEmbedder
