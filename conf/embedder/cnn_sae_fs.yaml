# CNN-SAE with feature selection: the latent units with the largest KL divergence.
defaults: [vae, _self_] # The other keys are listed in vae.yaml.
architecture: convolutional
keep: 4
epochs: ${budget.cnn_sae_epochs}
