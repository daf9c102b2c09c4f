"""The command line: a short module per command."""

from partita.cli.app import main

__all__ = ["main"]
