"""Families with no last member: their steps, their rule, and what a query asks of them."""
