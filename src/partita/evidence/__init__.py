"""Model choice that counts discrete parameters: the modal model and latent classes."""
