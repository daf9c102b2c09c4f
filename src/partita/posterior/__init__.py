"""What draws of a partition say: estimates, credible sets, similarity and diagnostics."""
