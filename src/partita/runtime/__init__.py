"""What every part needs: errors, seeds, compiled kernels, progress and threads."""
