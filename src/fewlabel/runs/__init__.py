"""The driver: cells, cache, executors, MLflow and the output folder."""
