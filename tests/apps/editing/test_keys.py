import random
import re

import pytest

from exactbayes.apps.editing.analysis import Analysis
from exactbayes.base.errors import Error, Source
from exactbayes.output.render.style import Style
from exactbayes.output.render.text import as_text

MODEL = """param k = 1
variable A, B, C, Copy, Root, Leaf, Odd in {y, n}
variable D[1..2] ~ uniform(1..2)
define Sum = sum(D)
P(A=y) = 1/2
P(B=y | A) = {y: 1/4, n: 3/4}
P(C=y | B) = {y: 1/3, n: 1}
P(Copy | A) = P(C | B)
N(Leaf | Root=y) = {y: 5, n: 1}
N(Leaf | Root=n) = {y: 1, n: 1}
P(Odd=y) = k/7
"""
QUERIES = ["P(A)", "P(B)", "P(A | C=y)", "P(Copy)", "P(Root)", "E(Sum)"]


def keys(text, queries=QUERIES):
    analysis = Analysis(Source("model", text + "\n".join(queries)))
    assert all(key for _, key in analysis.questions)
    return {query.span.text.strip(): key for query, key in analysis.questions}


@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [
        ("1/3", "2/3", ["P(A | C=y)", "P(Copy)"]),
        ("1/4", "1/5", ["P(B)", "P(A | C=y)", "P(Copy)"]),
        ("y: 5", "y: 6", ["P(Root)"]),
        ("uniform(1..2)", "{1: 1/3, 2: 2/3}", ["E(Sum)"]),
        ("k/7", "k/8", QUERIES),
        ("k = 1", "k = 2", QUERIES),
        ("define", "smooth all by 1\ndefine", QUERIES),
        ("define", "variable New ~ uniform(1..2)\ndefine", QUERIES),
        ("define", "# A comment.\n\ndefine", []),
    ],
)
def test_an_edit_changes_only_the_keys_that_it_can_affect(old, new, changed):
    before, after = keys(MODEL), keys(MODEL.replace(old, new))
    assert [query for query in QUERIES if before[query] != after[query]] == changed


@pytest.mark.parametrize(
    "query",
    ["map(* | A=y)", "check P(A=y) = 1", "P(A) where k = 2", "formula P(A)", "bounds P(A=y)"],
)
def test_some_queries_are_keyed_on_the_whole_model(query):
    assert keys(MODEL, [query]) != keys(MODEL.replace("y: 5", "y: 6"), [query])


def test_a_row_that_is_only_partly_in_a_parameter_is_checked_by_every_query():
    row = "param p\nvariable Q in {a, b, c}\nP(Q=a) = p/2\nP(Q=b) = (1-p)/2\nP(Q=c) = "
    assert keys(f"{MODEL}{row}1/2\n", ["P(A)"]) != keys(f"{MODEL}{row}1/4\n", ["P(A)"])


# Parts of a model, with queries. `#` is a digit from 1, `@` may be 0, and `<a;b>` is a choice.
PARTS = [
    (
        "variable A, B, C, K in {y, n}\nP(A=y) = <@/4;0.#>\nP(B=y | A) = {y: @/4, n: @/4}\n"
        "P(C=y | <A;B>) = {y: @/4, n: #/4}\nP(K | A) = <P(B | A);uniform>",
        "P(A);P(A | C=y);P(K);P(C | do(B=y));map(A | B=y);map(* | A=y);separated(A, C | B);"
        "independent(B, C);P(v=y) for v in {A, K};check P(A=y | B=y) = 1/2;LR(C=y | A=y vs A=n)",
    ),
    (
        "class G in {a, b}\nfeature S, T in {0, 1}\nassume naive\n"
        "<;smooth all by #;smooth S by s>\n"
        "param s<; = #>\nN(S | G=a) = {0: @, 1: @}\nN(S | G=b) = {0: @, 1: #}\n"
        "probabilities {\n T=1\n G=a: @/4\n G=b: #/4\n}\nloss {\n G=a G=b\n go: # 0\n stay: 0 #\n}",
        "P(G);P(T);P(G | S=1);risk(G | T=1);decide(G);VPI(T);bayes_error(G | T);parameters()",
    ),
    (
        "param n = #\nvariable D[1..n] ~ uniform(1..#)\ndefine H = sum(D) > #\n"
        "variable X[0..2] in 0..1\nP(X[0]=1) = #/5\n"
        "P(X[i]=1 | X[i-1]) = {0: #/5, 1: @/5} for i in 1..<2;n>\n"
        "P(X[i]=1) = #/4 for i in 2..2 if n < <2;0>",
        "E(sum(D));P(H);P(D[1] | H=true);P(X[0] | X[2]=1);P(X[2]) where n = 2;P(X[n-1])",
    ),
    ("draw F, L from {red: #, blue: #}\ndefine Same = F = L", "P(L=red | F=blue);P(Same);P(F)"),
    (
        "param t ~ beta(#, #)\nvariable Y[1..2] ~ bernoulli(<t;t/#;#/4>)",
        "P(Y[2]=1 | Y[1]=1);E(t | Y[1]=1);E(t)",
    ),
    (
        "param p\nvariable Q in {y, n, m}\nP(Q=y) = p/2\nP(Q=n) = (1-p)/2\nP(Q=m) = <1/2;#/4>",
        "P(Q);solve P(Q=y) = 1/2 for p",
    ),
    (
        "variable V, W, U in {a, b}\ndata weight w {\n V, W, w\n a, a, @\n b, a, #\n b, b, @\n}\n"
        "<;P(V=a) = #/4>\nP(U=a | W) = {a: #/4, b: @/4}",
        "P(V);P(W);P(V | U=a);P(W | V=a)",
    ),
    (
        "variable M ~ bernoulli(#/4)\nvariable Z ~ normal(mean=<M;#>, sd=#)\n"
        "variable O ~ poisson(#)",
        "P(M | Z > 1);E(Z);P(O < 2);P(M)",
    ),
    ("event I, J\nP(I) = #/7\nP(<J;I and J>) = #/9", "P(not I);bounds P(J);P(I or J)"),
]
CHOICE = re.compile(r"(#|@|<[^<>\n]*;[^<>\n]*>)")


def chosen(piece, chance):
    if not CHOICE.fullmatch(piece):
        return piece
    if piece.startswith("<"):
        piece = chance.choice(piece[1:-1].split(";"))
    return re.sub("[#@]", lambda sign: chance.choice("123" if sign[0] == "#" else "0012"), piece)


def outcome(analysis, query):
    """All that an editor keeps under a query's key: its reply, and its working."""
    reply = analysis.reply(query)
    try:
        working = as_text(analysis.answer(query._replace(explain=True)), Style())
    except Error as error:
        working = error.message
    return reply, working


@pytest.mark.long
@pytest.mark.parametrize("seed", range(18))
def test_through_random_edits_what_is_kept_equals_what_is_fresh(seed):
    chance = random.Random(seed)
    parts = [PARTS[seed % len(PARTS)]]
    parts += chance.sample([part for part in PARTS[:-1] if part not in parts], 2)
    template = CHOICE.split("\n".join(model for model, _ in parts))
    queries = [query for _, listing in parts for query in chance.sample(listing.split(";"), 2)]
    pieces, kept = [chosen(piece, chance) for piece in template], {}
    for _ in range(25):
        place = chance.randrange(1, len(pieces), 2)
        pieces[place] = chosen(template[place], chance)
        lines = "".join(pieces).split("\n")
        if chance.random() < 0.2:
            line = lines.pop(chance.randrange(len(lines)))
            lines.insert(chance.randrange(len(lines)), chance.choice([line, ""]))
        analysis = Analysis(Source("model", "\n".join([*lines, *queries])))
        for query, key in analysis.questions:
            if key:
                reply, working = outcome(analysis, query)
                # A reply that is not lasting names lines, but its error must stand as well.
                fresh = reply if reply.is_lasting else None, working
                assert kept.setdefault(key, fresh) == fresh
    assert kept


DENSITIES = """param c
param p ~ beta(2, 3)
variable Toss ~ bernoulli(p)
variable Coin ~ bernoulli(1/2)
variable X ~ density(c * (1 - X^2), -1 < X < 1)
variable (U, V) ~ density(2, 0 < V < U < 1)
variable Y ~ uniform[0, U]
variable Heads ~ binomial(3, U/2)
"""


@pytest.mark.parametrize(
    ("old", "new"),
    [("(2, 3)", "(2, 4)"), ("X^2", "X^4"), ("(2, 0", "(3, 0"), ("[0,", "[1,"), ("U/2", "2 * U")],
)
def test_every_query_checks_the_densities_so_they_are_in_every_key(old, new):
    queries = ["c", "P(Coin)", "E(V)", "P(Toss)"]
    before, after = keys(DENSITIES, queries), keys(DENSITIES.replace(old, new), queries)
    assert all(before[query] != after[query] for query in queries)


def test_a_word_parameter_is_in_the_key_of_a_query_that_names_it():
    one, other = (f"param w = {word} vary {{y, n}}\n{MODEL}" for word in "yn")
    assert keys(one, ["P(B=w)"]) != keys(other, ["P(B=w)"])
