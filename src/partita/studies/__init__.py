"""The sensitivity of one table to its prior, and simulation studies."""
