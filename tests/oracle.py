"""Probabilities by listing every world. It shares no code with the product."""

from fractions import Fraction
from itertools import product
from math import prod
from typing import NamedTuple


class Node(NamedTuple):
    """States are 0, 1, .... `rows` maps the parents' states to a tuple of probabilities."""

    name: str
    size: int
    parents: tuple
    rows: dict


def worlds(nodes, forced=None):
    """Each assignment of all the variables, with its probability after any interventions."""
    forced = forced or {}
    for states in product(*(range(node.size) for node in nodes)):
        world = {node.name: state for node, state in zip(nodes, states)}
        yield (
            world,
            prod(
                Fraction(world[node.name] == forced[node.name])
                if node.name in forced
                else node.rows[tuple(world[parent] for parent in node.parents)][world[node.name]]
                for node in nodes
            ),
        )


def mean(nodes, quantity, given=lambda world: 1, forced=None):
    """E(quantity | given), or None where undefined. `given` may be a truth value or a weight."""
    weighed = [(world, p * given(world)) for world, p in worlds(nodes, forced)]
    mass = sum(p for _, p in weighed)
    return sum(p * quantity(world) for world, p in weighed) / mass if mass else None


def model_text(nodes):
    lines = [f"variable {node.name} in 0..{node.size - 1}" for node in nodes]
    for node in nodes:
        for key, row in node.rows.items():
            condition = ", ".join(f"{parent}={state}" for parent, state in zip(node.parents, key))
            cells = ", ".join(f"{state}: {cell}" for state, cell in enumerate(row))
            bar = " | " if key else ""
            lines.append(f"P({node.name}{bar}{condition}) = {{{cells}}}")
    return "\n".join(lines) + "\n"
