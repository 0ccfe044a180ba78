"""Pictures of queries: densities, regions, curves and sensitivity. They need no drawing library.

`choosing` makes a `Picture` of a query, `canvas` lays that out, and `formats` writes it.
"""
