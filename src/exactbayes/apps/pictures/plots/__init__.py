"""Pictures of queries on real variables and endless counts. They need no drawing library.

`choosing` makes a `Picture` of a query, `canvas` lays that out, and `formats` writes it.
"""
