"""The working of probabilities and means that rest on densities, priors or endless counts.

A `Scenario` reads the model under the conditions that only pick rows of its tables. Each method
works a number out from there as a book would, and is kept only if it reaches the engine's answer.
"""
