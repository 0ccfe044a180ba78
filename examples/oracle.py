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
    model = exactbayes.load(path)
    truth = model.posteriors(evidence)
except exactbayes.Error as error:
    sys.exit(str(error))

with (gzip.open if path.endswith(".gz") else open)(path, "rt", encoding="utf-8") as file:
    reader = BIFReader(string=file.read())
peer = VariableElimination(reader.get_model())

# `convert` may have respelt names for other tools, so the two libraries are matched by position.
theirs = dict(zip(model.variables, reader.variable_names))
given = {
    theirs[name]: reader.variable_states[theirs[name]][list(truth[name].values()).index(1)]
    for name in evidence
}
errors = {}
for name in (name for name in truth if name not in evidence):
    found = peer.query([theirs[name]], given, show_progress=False)
    for (state, exact), value in zip(truth[name].items(), found.values):
        errors[f"{name}={state}"] = abs(Fraction(float(value)) - exact)

worst = max(errors, key=errors.get)
print(f"{len(errors)} probabilities; the worst, {worst}, is off by {float(errors[worst]):.1e}")
sys.exit(int(errors[worst] > TOLERANCE))
