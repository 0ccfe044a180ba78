"""The samples are one network, whose table for Wet shows any mistake in the order of numbers."""

import gzip
from fractions import Fraction as F
from pathlib import Path

import pytest

import exactbayes

SAMPLES = Path(__file__).parent / "samples"


def load(tmp_path, name, old="", new=""):
    text = (SAMPLES / name).read_text()
    assert old in text
    (tmp_path / name).write_text(text.replace(old, new, 1), encoding="utf-8")
    return exactbayes.load(tmp_path / name)


@pytest.mark.parametrize("name", sorted(path.name for path in SAMPLES.iterdir()))
def test_each_format_plain_and_gzipped(name, tmp_path):
    packed = tmp_path / f"{name}.gz".upper()
    packed.write_bytes(gzip.compress((SAMPLES / name).read_bytes().replace(b"\n", b"\r\n")))
    for model in map(exactbayes.load, (SAMPLES / name, packed)):
        rain, hose, wet = list(model.variables)[:3]
        table = model.probability({wet: model.variables[wet].states[0]}, given=[rain, hose])
        assert list(table.values()) == [F(n, 10) for n in (7, 8, 9, 1, 4, 6)]
        assert set(model.probability(hose).values()) == {F(1, 3)}
        assert "1 row did not sum to exactly 1" in model.notes[-1]
        assert "off by 1e-3" in model.notes[-1]


def test_deterministic_and_noisy_max_nodes():
    model = exactbayes.load(SAMPLES / "garden.xdsl")
    assert model.query("P(Both=yes)") == F(1, 5) * F(2, 3)
    # No degree above `some` needs each of rain, the hose at c and the leak to stay at or below it.
    at_most_some, none = F(1, 2) * F(4, 5), F(1, 4) * F(2, 5) * F(9, 10)
    assert list(model.query("P(Mud | Rain=yes, Hose=c)").values()) == [
        1 - at_most_some,
        at_most_some - none,
        none,
    ]


def test_a_noisy_or_of_forty_parents_is_never_expanded(cli):
    names, states = [f"C{i}" for i in range(40)], '<state id="on"/><state id="off"/>'
    causes = "".join(
        f'<cpt id="{n}">{states}<probabilities>.5 .5</probabilities></cpt>' for n in names
    )
    Path("or.xdsl").write_text(
        f'<smile><nodes>{causes}<noisymax id="Y">{states}<parents>{" ".join(names)}</parents>'
        f"<parameters>{'.2 .8 0 1 ' * 40} 0 1</parameters></noisymax></nodes></smile>"
    )
    assert "as a chain" in cli("convert", "or.xdsl", "or.nb").stderr
    for name in ("or.xdsl", "or.nb"):
        assert exactbayes.load(name).query("P(Y=off)") == F(9, 10) ** 40


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("rows.bif", "default 0.1, 0.9;", "", r'P\(Wet \| Rain=no, Hose="<5"\) is missing'),
        ("rows.bif", "0.6, 0.4", "0.6, 0.3", "rows.bif:13:3.*adds up to 0.9"),
        ("rows.bif", "0.6, 0.4", "1.1, -0.1", "no probability"),
        ("rows.bif", "(no, 12+)", "(yes, 12+)", "twice"),
        ("rows.bif", "discrete[3]", "discrete[2]", "declares 2 states, but lists 3"),
        ("rows.bif", "0.8, 0.2;\n}", "0.8", "cut short"),
        ("rows.bif", "( Rain )", "( Rain | Wet )", "cycle"),
        ("rows.bif", "default 0.1, 0.9;", "property function max;", "noisy-max"),
        ("table.bif", " 0.4 ;", " ;", "11 numbers, but needs 12"),
        ("three.xml", '"nature"', '"decision"', "three.xml:4:1.*decision"),
        (
            "three.xml",
            "<!ELEMENT BIF (NETWORK)*>",
            '<!ENTITY a "b">',
            "entities are never expanded",
        ),
        (
            "three.xml",
            "<!ELEMENT BIF (NETWORK)*>",
            '<!ENTITY a SYSTEM "two.xml">',
            "never expanded",
        ),
        ("three.xml", "</NETWORK></BIF>", "", "cut short"),
        ("garden.net", "discrete node", "continuous node", "continuous"),
        ("garden.net", "data = ( 0.2 0.8 );", "model_data = (x);", "expressions"),
        ("garden.net", "Rain=yes Hose=5", "Rain=no Hose=0", "order cannot be known"),
        ("garden.xdsl", "</nodes>", '<equation id="E"/></nodes>', "equation"),
        ("garden.xdsl", "0 1 2 1 0", "0 1 2 1 1", "strengths"),
        ("standard.uai", "BAYES", "MARKOV", "MARKOV"),
        ("standard.uai", "3 0.333 0.333 0.333", "3 0.333", "cut short"),
        ("standard.uai", "2 3 2", "2 3 99999999999", "too short"),
    ],
)
def test_what_is_no_whole_network_is_refused_with_its_place(tmp_path, name, old, new, message):
    with pytest.raises(exactbayes.Error, match=f"(?s){message}") as refusal:
        load(tmp_path, name, old, new)
    assert refusal.value.span


def test_an_external_dtd_is_not_read(tmp_path):
    (tmp_path / "bif.dtd").write_text("<!this would not parse")
    model = load(
        tmp_path, "three.xml", "[ <!ELEMENT BIF (NETWORK)*> ]", f'SYSTEM "{tmp_path}/bif.dtd"'
    )
    assert len(model.variables) == 3


def test_stray_bytes_matter_only_in_names(tmp_path):
    text, path = (SAMPLES / "table.bif").read_text(), tmp_path / "latin.bif"
    path.write_bytes(f"// café\n{text}".encode("latin-1"))
    assert len(exactbayes.load(path).variables) == 3
    path.write_bytes(text.replace("Rain", "Été").encode("latin-1"))
    with pytest.raises(exactbayes.FileError, match="--encoding"):
        exactbayes.load(path)
    assert "Été" in exactbayes.load(path, encoding="latin-1").variables
