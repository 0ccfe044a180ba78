"""Functions of variables that are given piece by piece, and the regions that they hold on."""
