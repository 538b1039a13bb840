# Stratified random splits at one training size.
repeats: ${budget.${study}.repeats}
splits: ${budget.${study}.splits}
test_size: 0.2
held_out: 0.05 # The share of the pool that an embedder does not see in each repeat.
