"""Partitions as such: labels, losses, the lattice and counting."""
