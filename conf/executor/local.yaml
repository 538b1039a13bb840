# Worker processes on this machine.
_target_: fewlabel.runs.executors.LocalExecutor
jobs: ${jobs}
threads: ${threads}
