"""Families: the distribution of a cluster's rows, and the prior on its parameters."""
