_target_: troubled.TroubledModel
trouble: null
