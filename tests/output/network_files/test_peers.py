"""Every format that pyAgrum and pgmpy write, on a table where no two rows are alike."""

from itertools import product

import pytest

import exactbayes

pytestmark = pytest.mark.peers

# The table's order of parents is not that of their names, their sizes or their declarations.
SIZES = {"A": 2, "B": 3, "C": 4, "Y": 2}
PARENTS = ("B", "C", "A")
STATES = {name: [f"s{index}" for index in range(size)] for name, size in SIZES.items()}
ROWS = {key: n / 32 for n, key in enumerate(product(*(range(SIZES[p]) for p in PARENTS)), 1)}
AGRUM_READ = ["bif", "bifxml", "net", "xdsl", "uai"]
AGRUM_REFUSED = ["dsl", "o3prm", "pkl", "jgum", "bgum"]


def assert_rows(path):
    names = {name: f"X{i}" if path.suffix == ".uai" else name for i, name in enumerate(SIZES)}
    model, child = exactbayes.load(path), names["Y"]
    first = {child: model.variables[child].states[0]}
    table = model.probability(first, given=[names[parent] for parent in PARENTS])
    assert list(table.values()) == list(ROWS.values())


@pytest.mark.parametrize("ending", AGRUM_READ + AGRUM_REFUSED)
def test_what_pyagrum_writes(tmp_path, ending):
    gum = pytest.importorskip("pyagrum")
    pytest.importorskip("pyagrum.prm")
    assert set(gum.availableBNExts().split("|")) == {*AGRUM_READ, *AGRUM_REFUSED}
    network, path = gum.BayesNet("n"), tmp_path / f"n.{ending}"
    for name, states in STATES.items():
        network.add(gum.LabelizedVariable(name, name, states))
    for parent in PARENTS:
        network.addArc(parent, "Y")
        network.cpt(parent).fillWith(1 / SIZES[parent])
    for key, p in ROWS.items():
        network.cpt("Y")[dict(zip(PARENTS, key))] = [p, 1 - p]
    gum.saveBN(network, str(path))
    if ending in AGRUM_READ:
        assert_rows(path)
    else:
        with pytest.raises(exactbayes.FileError, match="does not read"):
            exactbayes.load(path)


@pytest.mark.parametrize("ending", ["bif", "xmlbif", "net", "xdsl", "uai"])
def test_what_pgmpy_writes(tmp_path, ending):
    network = pytest.importorskip("pgmpy.models").DiscreteBayesianNetwork()
    table, path = pytest.importorskip("pgmpy.factors.discrete").TabularCPD, tmp_path / f"n.{ending}"
    network.add_edges_from((parent, "Y") for parent in sorted(PARENTS))
    rows = [list(ROWS.values()), [1 - p for p in ROWS.values()]]
    network.add_cpds(
        table("Y", 2, rows, list(PARENTS), [SIZES[p] for p in PARENTS], state_names=STATES),
        *(table(p, SIZES[p], [[1 / SIZES[p]]] * SIZES[p], state_names=STATES) for p in PARENTS),
    )
    network.save(str(path), filetype=ending)
    if ending != "uai":
        assert_rows(path)
    else:
        with pytest.raises(exactbayes.ModelError, match="export BIF"):
            exactbayes.load(path)
