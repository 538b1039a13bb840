# CNN-SAE: a VAE with a convolutional encoder and an LSTM decoder, with all its latent units.
defaults: [vae, _self_] # The other keys are listed in vae.yaml.
architecture: convolutional
keep: null
epochs: ${budget.cnn_sae_epochs}
