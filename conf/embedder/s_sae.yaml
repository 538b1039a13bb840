# S-SAE: a VAE of dense layers, with all its latent units.
defaults: [vae, _self_] # The other keys are listed in vae.yaml.
architecture: dense
keep: null
epochs: ${budget.s_sae_epochs}
