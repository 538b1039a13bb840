# The dataset's own cohorts.
use: null # A list of names. By default all.
