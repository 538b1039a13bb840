# A Dask cluster whose workers have fewlabel installed and see cache_dir under the same path.
_target_: fewlabel.runs.cluster.DaskExecutor
address: null # Of a running scheduler, such as tcp://127.0.0.1:8786.
cluster: null # Or _target_ and arguments of a cluster class to start.
workers: null # How many workers to ask that cluster for.
timeout: 10 # Seconds to wait for the scheduler.
