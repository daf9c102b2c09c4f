"""The inside of latent class models: their structure, EM, the search over starts, and scores."""
