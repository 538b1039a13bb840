"""Exact, sparse and deep Gaussian processes, each as a regressor and a classifier."""
