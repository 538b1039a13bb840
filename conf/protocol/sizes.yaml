# Stratified random splits at several training sizes, each tested on the rest of the cohort.
repeats: ${budget.${study}.repeats}
splits: ${budget.${study}.splits_per_size}
sizes: ${budget.${study}.sizes} # Fractions of the cohort, or counts.
held_out: 0.05 # The share of the pool that an embedder does not see in each repeat.
