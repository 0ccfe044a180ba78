"""learn and classify beside pandas with scikit-learn, as whole processes.

Usage: tables.py [--wide | SMSSpamCollection.tsv]
"""

import sys
import tempfile
from pathlib import Path

from harness import Targets, in_turn, process, script

# Rows of a class and 20 features of 2 to 7 text labels, which lean on the class.
MAKE = """
import sys, numpy as np
rng, rows = np.random.default_rng(1), int(sys.argv[2])
with open(sys.argv[1], "w") as file:
    file.write(",".join(["label", *(f"f{i}" for i in range(20))]) + "\\n")
    for _ in range(rows // 100_000):
        label = rng.integers(3, size=100_000)
        columns = [np.array(["low", "mid", "high"])[label]]
        for i in range(20):
            leaning = rng.random(100_000) < 0.2
            codes = np.where(leaning, label, rng.integers(7, size=100_000)) % (2 + i % 6)
            columns.append(np.array([f"v{n}" for n in range(7)])[codes])
        file.writelines(",".join(row) + "\\n" for row in zip(*(c.tolist() for c in columns)))
"""
# 1,000 rows of a class and as many questions as asked, each with four answers.
MAKE_WIDE = """
import random, sys
pick, columns = random.Random(1).choices, int(sys.argv[2])
with open(sys.argv[1], "w") as file:
    print("label", *(f"q{i}" for i in range(columns)), sep=",", file=file)
    for _ in range(1000):
        print(*pick("abcd", k=columns + 1), sep=",", file=file)
"""
PEER_LEARN = """
import pickle, sys, numpy as np, pandas as pd
from sklearn.naive_bayes import CategoricalNB
frame = pd.read_csv(sys.argv[1], dtype="category")
label = frame.pop("label")
model = CategoricalNB().fit(np.column_stack([frame[c].cat.codes for c in frame]), label.cat.codes)
with open(sys.argv[2], "wb") as file:
    pickle.dump((model, frame.dtypes.to_dict(), label.cat.categories), file)
"""
PEER_CLASSIFY = """
import pickle, sys, numpy as np, pandas as pd
with open(sys.argv[2], "rb") as file:
    model, types, classes = pickle.load(file)
frame = pd.read_csv(sys.argv[1], dtype={"label": "category", **types})
posterior = model.predict_proba(np.column_stack([frame[c].cat.codes for c in types]))
frame["predicted"] = pd.Categorical.from_codes(posterior.argmax(axis=1), classes)
frame[[f"P({c})" for c in classes]] = posterior.round(6)
frame.to_csv(sys.argv[3], index=False)
"""
# One process does both jobs here, so scikit-learn is imported only once.
PEER_TEXT = """
import sys, pandas as pd
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
frame = pd.read_csv(sys.argv[1], sep="\\t", names=["Label", "Text"], quoting=3)
counts = CountVectorizer(token_pattern=r"\\w+").fit_transform(frame["Text"])
model = MultinomialNB().fit(counts, frame["Label"])
posterior = model.predict_proba(counts)
frame["predicted"] = model.classes_[posterior.argmax(axis=1)]
frame[[f"P({c})" for c in model.classes_]] = posterior.round(6)
frame.to_csv(sys.argv[2], index=False)
"""

OURS, PYTHON = script("exactbayes"), [sys.executable, "-c"]


def categories(targets: Targets, folder: Path) -> None:
    data, model, saved, output = (folder / n for n in ("data.csv", "model.nb", "peer", "out.csv"))
    learn = [OURS, "learn", data, "--class", "label", "-o", model, "--structure"]
    classify = [OURS, "classify", model, data, "-o", output]
    process(*PYTHON, MAKE, data, 1_000_000)
    times = {}
    for structure, most in (("best", 2), ("tan", 2), ("naive", 0.3)):
        jobs = {
            "learn": ([*learn, structure], PEER_LEARN, most),
            "classify": (classify, PEER_CLASSIFY, 0.5),
        }
        for name, (command, peer_code, target) in jobs.items():
            theirs = [*PYTHON, peer_code, data, saved, folder / "peer.csv"]
            times[name], peer = in_turn(3, command, theirs)
            print(f"{name} {structure}: {times[name].seconds:.2f} s, peer {peer.seconds:.2f} s")
            targets.at_most(
                f"{name} {structure} / peer", times[name].seconds / peer.seconds, target
            )
    process(*PYTHON, MAKE, data, 10_000_000)
    for name, (command, _, _) in jobs.items():
        run = process(*command)
        print(f"{name}, 10,000,000 rows: {run.seconds:.2f} s")
        targets.at_most(f"{name} 10,000,000 / 1,000,000", run.seconds / times[name].seconds, 12)
        targets.at_most(f"{name} megabytes", run.megabytes, 1000)


def wide(targets: Targets, folder: Path) -> None:
    commands: list[list[object]] = []
    for columns in (200, 2_000):
        data, model = folder / f"{columns}.csv", folder / f"{columns}.nb"
        process(*PYTHON, MAKE_WIDE, data, columns)
        commands.append([OURS, "learn", data, "--class", "label", "-o", model])
        commands.append([OURS, "classify", model, data, "-o", folder / "out.csv"])
    runs = in_turn(3, *commands)
    few, many = (learn.seconds + classify.seconds for learn, classify in (runs[:2], runs[2:]))
    print(f"learn + classify, 1,000 rows: 200 columns {few:.2f} s, 2,000 columns {many:.2f} s")
    targets.at_most("2,000 columns / 200", many / few, 12)
    targets.at_most("2,000 columns, megabytes", max(run.megabytes for run in runs), 1000)


def text(targets: Targets, folder: Path, messages: Path) -> None:
    model, output, columns = folder / "sms.nb", folder / "out.csv", ["--columns", "Label,Text"]
    learn, classify, peer = in_turn(
        7,
        [OURS, "learn", messages, *columns, "--class", "Label", "--words", "Text", "-o", model],
        [OURS, "classify", model, messages, *columns, "-o", output],
        [*PYTHON, PEER_TEXT, messages, folder / "peer.csv"],
    )
    print(
        f"SMS: learn {learn.seconds:.2f} s, classify {classify.seconds:.2f} s, peer"
        f" {peer.seconds:.2f} s"
    )
    targets.at_most(
        "SMS learn + classify / peer", (learn.seconds + classify.seconds) / peer.seconds, 1
    )
    words = messages.read_text(encoding="utf-8").replace('"', " ").replace("\\", " ").split()
    with model.open("a", encoding="utf-8") as file:
        file.write(f'P(Label | Text="{" ".join((words * 2)[:100_000])}")\n')
    run = process(OURS, "run", model, "--format", "json")
    print(f"the exact answer for 100,000 words: {run.seconds:.2f} s")


with Targets() as targets, tempfile.TemporaryDirectory() as scratch:
    if sys.argv[1:] == ["--wide"]:
        wide(targets, Path(scratch))
    elif len(sys.argv) > 1:
        text(targets, Path(scratch), Path(sys.argv[1]))
    else:
        categories(targets, Path(scratch))
