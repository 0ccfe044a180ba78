"""Tables of cases: their columns, and counts of groups of them."""
