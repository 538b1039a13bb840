# A student's values, standardised with the pool's mean and spread (per question, with dataset.item).
_target_: fewlabel.features.SnapshotFeatures
missing: ${oc.select:dataset.missing,impute}
