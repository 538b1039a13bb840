# Arguments of the Lightning Trainer.
accelerator: gpu
devices: 1
