"""Moves. Each leaves the exact posterior invariant."""
