"""The drawing behind `partita.plot`: a module for each kind of figure, given checked input."""
