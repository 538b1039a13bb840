# Arguments of the Lightning Trainer.
accelerator: cpu
devices: 1
