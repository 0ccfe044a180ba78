"""Dice and cards beside icepool, and how the cost of a chain grows. All are whole processes."""

import subprocess
import sys
import tempfile
from fractions import Fraction
from pathlib import Path

from harness import Targets, in_turn, script, seconds

import exactbayes

# Each exercise as a model with its query, and as an expression in icepool.
EXERCISES = {
    "sum of 100 dice": (
        "variable D[1..100] ~ uniform(1..6)\nP(sum(D) >= 370)",
        "(100 @ d6).probability('>=', 370)",
    ),
    "full house": (
        "draw 5 as Rank from {1..13: 4}\n"
        "P(any(Rank[r]=3 for r in 1..13), any(Rank[r]=2 for r in 1..13))",
        "Deck(range(13), times=4).deal(5).all_counts().probability((3, 2))",
    ),
    "five of a kind in 20 d10": (
        "variable D[1..20] ~ uniform(1..10)\n"
        "P(any(count(D[i]=k for i in 1..20) >= 5 for k in 1..10))",
        "d10.pool(20).largest_count().probability('>=', 5)",
    ),
}
HIDDEN_CHAIN = """
param n = {steps}
variable Day[0..n] in {{rain, dry}}
variable Seen[1..n] in {{yes, no}}
P(Day[0]) = uniform
P(Day[t]=rain | Day[t-1]) = {{rain: 0.7, dry: 0.3}} for t in 1..n
P(Seen[t]=yes | Day[t]) = {{rain: 0.9, dry: 0.2}} for t in 1..n
P(Day[n]=rain | Seen = ({seen}))
"""


def forward(steps: int) -> Fraction:
    """The forward algorithm in whole numbers, which is the arithmetic that the fractions force."""
    rain = dry = 1
    for step in range(steps):
        rain, dry = 7 * rain + 3 * dry, 3 * rain + 7 * dry
        rain, dry = (9 * rain, 2 * dry) if step % 3 else (rain, 8 * dry)
    return Fraction(rain, rain + dry)


with Targets() as targets, tempfile.TemporaryDirectory() as folder:
    path = Path(folder, "model.nb")
    for name, (text, expression) in EXERCISES.items():
        path.write_text(text)
        theirs = [sys.executable, "-c", f"from icepool import Deck, d6, d10; print({expression})"]
        answer = exactbayes.loads(text).query(text.splitlines()[-1])
        assert answer == Fraction(subprocess.check_output(theirs, text=True)), name
        mine, peer = in_turn(15, [script("exactbayes"), "run", path], theirs)
        print(f"{name}: exactbayes {mine.seconds:.3f} s, icepool {peer.seconds:.3f} s")
        targets.at_most(f"{name} / icepool", mine.seconds / peer.seconds, 2)

    paths = {steps: Path(folder, f"{steps}.nb") for steps in (1_000, 10_000)}
    for steps, path in paths.items():
        seen = ", ".join("yes" if step % 3 else "no" for step in range(steps))
        path.write_text(text := HIDDEN_CHAIN.format(steps=steps, seen=seen))
        assert exactbayes.loads(text).query(text.splitlines()[-1]) == forward(steps)
    small, large = in_turn(5, *([script("exactbayes"), "run", path] for path in paths.values()))
    forced = seconds(lambda: forward(10_000))
    print(f"hidden chain: 1,000 steps in {small.seconds:.2f} s, 10,000 in {large.seconds:.2f} s")
    print(f"the arithmetic of 10,000 steps alone: {forced:.2f} s")
    targets.at_most(
        "(10,000 steps - arithmetic) / 1,000", (large.seconds - forced) / small.seconds, 10
    )
