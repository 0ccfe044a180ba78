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
        ("rows.bif", "default 0.1, 0.9;", "default 0.1, 0.9; default 1 0;", "`default` twice"),
        ("agrum.uai", "2   # Wet", "2 # the lawn", "order of this table cannot be known"),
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
        ("three.xml", "<!ELEMENT BIF (NETWORK)*>", '<!ENTITY % a "b">', "never expanded"),
        ("three.xml", "<!ELEMENT BIF (NETWORK)*>", '%a; <!ENTITY b "c">', "never expanded"),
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


@pytest.mark.parametrize(
    "states",
    [("[0,4]", "(4,9.5]"), ("(-Inf, 2)", "[2, Inf)"), ("[0,4[", "[4,9["), ("f(a)", "x[1]")],
)
@pytest.mark.parametrize("comma", [", ", ",", " "])
def test_bare_states_may_hold_brackets(tmp_path, states, comma):
    low, high = states
    (tmp_path / "a.bif").write_text(
        "".join(f"variable {v} {{ type discrete [2] {{ {low}{comma}{high} }}; }}" for v in "ABC")
        + "probability (A) { table .2 .8; } probability (B) { table .5 .5; }"
        f"probability (C | A, B) {{ default 0 1; ({high}{comma}{low}) .25 .75; }}"
    )
    model = exactbayes.load(tmp_path / "a.bif")
    assert model.variables["C"].states == states
    assert model.probability({"C": low}) == F(4, 5) * F(1, 2) * F(1, 4)


def test_a_net_state_may_hold_a_semicolon(tmp_path):
    model = load(tmp_path, "garden.net", "(yes no)", "([0;4.5[ [4.5;9] )")
    assert model.variables["Wet"].states == ("[0;4.5[", "[4.5;9]")


@pytest.mark.parametrize(
    ("ending", "name", "cure"),
    [
        ("dne", "Netica", "GeNIe"),
        ("NETA", "Netica", ".dne"),
        ("dsc", "DSC", "write.bif"),
        ("dsl", "GeNIe", ".xdsl"),
        ("o3prm", "aGrUM", "saveBN"),
        ("bgum", "aGrUM", "saveBN"),
        ("cmpx", "AgenaRisk", "BIF"),
        ("pgmx", "OpenMarkov", "BIF"),
        ("hkb", "Hugin", ".net"),
    ],
)
def test_other_formats_are_refused_by_name(tmp_path, ending, name, cure):
    (tmp_path / f"a.{ending}").write_bytes(b"// \xff\0")
    with pytest.raises(exactbayes.FileError, match=f"{name}.*not read\n.*{cure}"):
        exactbayes.load(tmp_path / f"a.{ending}")


@pytest.mark.parametrize("name", sorted(path.name for path in SAMPLES.iterdir()))
def test_a_network_with_no_ending_is_known_by_its_start(tmp_path, name):
    (tmp_path / "network").write_bytes((SAMPLES / name).read_bytes())
    model = exactbayes.load(tmp_path / "network")
    assert list(model.probability(next(iter(model.variables))).values()) == [F(1, 5), F(4, 5)]


@pytest.mark.parametrize(
    ("comment", "app", "second_row"),
    [
        ("", "GeNIe 4.1", F(2, 10)),
        ("", "aGrUM 1.6.1", F(3, 10)),
        ("<!-- This network was created by pyAgrum 2.0.0 -->", None, F(3, 10)),
        ("<!-- This network was created by pyAgrum 2.0.0 -->", "GeNIe 4.1", F(2, 10)),
        ("", "aGrUM 99.0.0", None),
    ],
)
def test_the_order_of_xdsl_follows_its_writer(tmp_path, comment, app, second_row):
    states, path = '<state id="s"/><state id="t"/>', tmp_path / "a.xdsl"
    roots = [f'<cpt id="{v}">{states}<probabilities>.5 .5</probabilities></cpt>' for v in "AB"]
    extensions = f'<extensions><genie app="{app}"/></extensions>' if app else ""
    path.write_text(
        f'{comment}<smile><nodes>{"".join(roots)}<cpt id="C">{states}<parents>A B</parents>'
        "<probabilities>.1 .9 .2 .8 .3 .7 .4 .6</probabilities></cpt></nodes>"
        f"{extensions}</smile>"
    )
    if second_row:
        assert exactbayes.load(path).query("P(C=s | A=s, B=t)") == second_row
    else:
        with pytest.raises(exactbayes.ModelError, match="cannot be known"):
            exactbayes.load(path)


def test_uai_that_is_valid_in_pgmpys_order_too_is_not_guessed_at(tmp_path):
    path = tmp_path / "a.uai"
    text = "BAYES\n2\n3 3\n2\n1 0\n2 0 1\n\n3\n1 0 0\n9\n.1 .2 .7 .7 .1 .2 .2 .7 .1"
    path.write_text(text)
    with pytest.raises(exactbayes.ModelError, match=r"(?s)cannot be known: pgmpy.*empty line"):
        exactbayes.load(path)
    for standard in (text.replace("\n9", "\n\n9"), text.replace(".2 .7 .1", "0 0 1")):
        path.write_text(standard)
        assert exactbayes.load(path).query("P(X1=1)") == F(1, 5)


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
