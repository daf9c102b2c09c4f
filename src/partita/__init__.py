"""Bayesian clustering: what the clusters are, and how sure you can be."""

import lazy_loader

__version__ = "0.2.4"

# The public names are listed in __init__.pyi. Each is imported on first use, so that
# `import partita` loads neither Numba nor pandas.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
