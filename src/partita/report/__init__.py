"""Figures."""

import lazy_loader

# `partita.plot` is imported on first use, and Matplotlib with it.
__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submodules=["plot"])
