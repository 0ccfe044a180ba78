"""What every part needs: errors, limits, files, processes and text."""
