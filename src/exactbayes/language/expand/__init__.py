"""Indices, loops and families: from nodes to simpler nodes, never to text."""
