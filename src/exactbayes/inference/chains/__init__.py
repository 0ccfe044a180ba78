"""Exact analysis of the Markov chain that the rule of some endless families makes."""
