_target_: troubled.StallingEmbedder
