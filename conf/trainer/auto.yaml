# Arguments of the Lightning Trainer.
accelerator: auto
devices: 1
