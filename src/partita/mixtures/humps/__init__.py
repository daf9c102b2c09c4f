"""Which clusters are separated, and which are only pieces of one hump of the density."""
