"""Checks pgmpy's posteriors against exact ones.

Usage: python oracle.py NETWORK.bif[.gz] [VARIABLE=STATE ...]
"""

import gzip
import sys
from fractions import Fraction

from pgmpy.inference import VariableElimination
from pgmpy.readwrite import BIFReader

import exactbayes

# Published files round their rows to about seven digits, and pgmpy does not rescale them.
TOLERANCE = 1e-6

path, *pairs = sys.argv[1:] or sys.exit(__doc__)
if not path.endswith((".bif", ".bif.gz")):
    sys.exit(__doc__)
evidence = dict(pair.partition("=")[::2] for pair in pairs)
try:
    truth = exactbayes.load(path).posteriors(evidence)
except exactbayes.Error as error:
    sys.exit(str(error))

with (gzip.open if path.endswith(".gz") else open)(path, "rt", encoding="utf-8") as file:
    peer = VariableElimination(BIFReader(string=file.read()).get_model())

errors = {}
for name in (name for name in truth if name not in evidence):
    found = peer.query([name], evidence, show_progress=False)
    for state, value in zip(found.state_names[name], found.values):
        errors[f"{name}={state}"] = abs(Fraction(float(value)) - truth[name][state])

worst = max(errors, key=errors.get)
print(f"{len(errors)} probabilities; the worst, {worst}, is off by {float(errors[worst]):.1e}")
sys.exit(int(errors[worst] > TOLERANCE))
