"""The command line: a short module per command."""
