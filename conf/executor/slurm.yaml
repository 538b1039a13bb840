# Slurm jobs through dask-jobqueue, one worker each.
defaults:
  - dask
  - _self_

workers: 8
cluster:
  _target_: dask_jobqueue.SLURMCluster
  queue: null
  account: null
  cores: 1 # One task at a time; job_cpu gives that task its threads.
  processes: 1
  job_cpu: ${threads}
  memory: 4GB
  walltime: "04:00:00"
  interface: null # The network between the nodes, such as ib0.
  job_extra_directives: [] # Such as ["--gres=gpu:1"].
  job_script_prologue: [] # Such as ["module load cuda"].
  log_directory: ${cache_dir}/slurm
  scheduler_options:
    dashboard: false
    dashboard_address: 127.0.0.1:0
