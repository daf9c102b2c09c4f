"""From a table to draws: families, partition priors, moves and the sampler."""
