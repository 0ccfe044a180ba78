"""The language's functions. Resolving, messages, help, completion and colouring draw on this."""

from typing import Literal, NamedTuple, TypeAlias

from exactbayes.model.network.distributions import DISTRIBUTIONS, INTERVAL

# What stands left of the bar, and so which fields of a call's `Subjects` are filled.
ArgumentKind: TypeAlias = Literal[
    "events",  # `events`: events and bare variables
    "evidence",  # the same, weighed under two hypotheses with `vs` between them
    "variable",  # `variables`: just one
    "average",  # the same, where a bare normal feature may stand right of the bar
    "variables",  # `variables`: several, or none for `*`
    "quantity",  # `expressions`: one, which is arithmetic on variables
    "quantities",  # `compared`: variables, or arithmetic on them
    "query",  # `expressions`: one query; and a `parameter`
    "answer",  # `expressions`: one query
    "starts",  # the same; and `variables`, the starts that it must not depend on
    "family",  # `variables`: the member of an endless family at a late step
    "point",  # `expressions`: one quantity, and the value at which it is measured, if any
    "level",  # `expressions`: one quantity, and a number
    "sources",  # `variables`: two, or just the first for `*`
    "pair",  # `expressions`: two quantities
    "nodes",  # `variables` left of the bar and `known` right of it; either may name a prior
    "nothing",
    "numbers",  # these last are no queries: arithmetic, a condition, or part of a table
    "list",
    "steps",  # this is rewritten in terms of the others
    "ranking",
    "condition",
    "table",
]


class Function(NamedTuple):
    """A function of the language: its kind of arguments, an example and a line of help.

    `example` is the text that follows its name. For a query, `answered_by` is the module and class
    in `queries/` that answers it. `arity` is the number of arguments of a function of "numbers";
    for any other function, the kind says how many there may be.
    """

    argument_kind: ArgumentKind
    example: str
    help: str
    answered_by: str = ""
    arity: int | None = None


_EVENT, _CHOICE, _SUM = "(G=1 | S=0, T=1)", "(G | S, T=1)", "(Die + Die2 | Die > 2)"
_PAIR, _LIST = "(A, A + B | B > 2)", "(D[i] for i in 1..5)"
_EVENTS = "(D[i]=6 for i in 1..5)"
_SLOPE = "(P(D=yes | Test=pos), prevalence)"

FUNCTIONS = {
    "P": Function("events", _EVENT, "a probability", "probability.Probability"),
    "odds": Function("events", _EVENT, "p / (1 - p)", "probability.Odds"),
    "LR": Function(
        "evidence", "(S=0, T=1 | G=1 vs G=0)", "a likelihood ratio", "ratios.LikelihoodRatio"
    ),
    "decide": Function("variable", _CHOICE, "the best actions", "decisions.Decision"),
    "error": Function(
        "variable", _CHOICE, "the best guess's chance of error", "decisions.Decision"
    ),
    "risk": Function("variable", _CHOICE, "the best action's mean loss", "decisions.Decision"),
    "bayes_error": Function("average", _CHOICE, "the mean error", "bayes_risk.BayesRisk"),
    "bayes_risk": Function("average", _CHOICE, "the mean risk", "bayes_risk.BayesRisk"),
    "map": Function(
        "variables",
        "(A, B | C=1), or map(* | C=1)",
        "the likeliest states",
        "likeliest.MostProbableStates",
    ),
    "E": Function("quantity", _SUM, "a mean", "moments.Mean"),
    "Var": Function("quantity", _SUM, "a variance", "moments.Variance"),
    "sd": Function("quantity", _SUM, "a standard deviation", "moments.StandardDeviation"),
    "Cov": Function("pair", _PAIR, "a covariance", "moments.Covariance"),
    "corr": Function("pair", _PAIR, "a correlation", "moments.Correlation"),
    "pdf": Function("point", "(X = 1/2), or pdf(X)", "a density", "distributions.Density"),
    "cdf": Function("quantity", "(X | Y=1)", "P(X <= x), as a formula", "distributions.Cumulative"),
    "quantile": Function(
        "level", "(X, 0.1 | Y=1)", "the least x with P(X <= x) >= 0.1", "quantiles.Quantile"
    ),
    "median": Function("quantity", _SUM, "the quantile at 1/2", "quantiles.Quantile"),
    "mode": Function("quantity", _SUM, "the likeliest values", "modes.Mode"),
    "entropy": Function("variables", "(A, B | C=1)", "the entropy, in bits", "entropy.Entropy"),
    "information": Function(
        "sources",
        "(A, B | C=1), or information(A, *)",
        "mutual information, in bits",
        "entropy.MutualInformation",
    ),
    "MEU": Function("variable", _CHOICE, "the greatest expected utility", "decisions.Decision"),
    "VPI": Function(
        "variables",
        "(Test | C=1), or VPI(*)",
        "the value of information",
        "information.ValueOfInformation",
    ),
    "separated": Function(
        "nodes", "(A, B | C, D)", "independence by the arrows", "separation.DSeparation"
    ),
    "independent": Function(
        "quantities", "(S, T | G)", "true or false", "independence.IndependenceTest"
    ),
    "parameters": Function("nothing", "()", "the free numbers", "factorization.ParameterCount"),
    "factorization": Function(
        "nothing", "()", "the tables' product", "factorization.Factorization"
    ),
    "bounds": Function(
        "answer", " P(G=1 | S=0, T=1)", "the range with no independence assumed", "bounds.Bounds"
    ),
    "long_run": Function(
        "starts", " P(X[t]=1)", "the average over all the steps t", "long_run.LongRun"
    ),
    "classes": Function(
        "family", "(X)", "a chain's communicating classes", "classes.CommunicatingClasses"
    ),
    "derivative": Function("query", _SLOPE, "a rate of change", "derivative.Derivative"),
    "sensitivity": Function(
        "answer",
        "(P(G=1 | S=0, T=1)), or sensitivity(decide(G | S=0, T=1))",
        "the cells that matter most",
        "sensitivity.sensitivity",
    ),
    "abs": Function("numbers", "(x)", "the size, without the sign", arity=1),
    "choose": Function("numbers", "(n, k)", "the ways to choose k of n", arity=2),
    "factorial": Function("numbers", "(n)", "n!", arity=1),
    "mod": Function("numbers", "(a, b)", "the remainder of a / b", arity=2),
    "floor": Function("numbers", "(x)", "rounded down", arity=1),
    "ceil": Function("numbers", "(x)", "rounded up", arity=1),
    "sqrt": Function("numbers", "(x)", "a square root", arity=1),
    "exp": Function("numbers", "(x)", "e to the power x", arity=1),
    "log": Function("numbers", "(x)", "the natural logarithm", arity=1),
    "log2": Function("numbers", "(x)", "the logarithm to base 2", arity=1),
    "log10": Function("numbers", "(x)", "the logarithm to base 10", arity=1),
    "if": Function("numbers", "(EVENT, a, b)", "a where the event holds, else b", arity=3),
    "sum": Function("list", _LIST, "the sum"),
    "product": Function("list", _LIST, "the product"),
    "min": Function("list", _LIST, "the least"),
    "max": Function("list", _LIST, "the greatest"),
    "distinct": Function("list", _LIST, "how many different values"),
    "count": Function("list", _EVENTS, "how many hold"),
    "any": Function("list", _EVENTS, "whether one holds"),
    "all": Function("list", _EVENTS, "whether all hold"),
    "first": Function("steps", "(X[t]=1 for t in 1..)", "the least t at which it holds, or oo"),
    "highest": Function("ranking", "(3, D)", "the greatest few"),
    "lowest": Function("ranking", "(3, D)", "the least few"),
    "do": Function("condition", "(X=1)", "an intervention"),
    "likelihood": Function("condition", "(X, {1: 4, 0: 1})", "uncertain evidence"),
    "N": Function("table", "(X | Y=b) = {a: 3, ...}", "counts"),
    "normal": Function("table", "(mean=0, sd=1)", "a distribution"),
    "exponential": Function("table", "(rate=2)", "a distribution: a wait, by its rate or its mean"),
    "gamma": Function("table", "(shape=3, rate=2)", "a distribution, by its rate or its scale"),
    "beta": Function("table", "(1, 1)", "a distribution from 0 to 1"),
    "density": Function("table", "(2 * X, 0 < X < 1)", "a distribution: a formula on a region"),
    **{
        name: Function("table", f"({', '.join(distribution.arguments)})", "a distribution")
        for name, distribution in DISTRIBUTIONS.items()
    },
    "uniform": Function("table", "(1..6)", "a distribution: whole numbers, equally likely"),
}
# The distributions of real variables.
DENSITIES = ("normal", "exponential", "gamma", "beta", "density", INTERVAL)
# The arguments that must be given by name, since books differ, each with the names it may go by.
NAMED_ARGUMENTS = {
    "normal": (("mean",), ("sd", "variance")),
    "exponential": (("rate", "mean"),),
    "gamma": (("shape",), ("rate", "scale")),
}
# The one constant. It is an ordinary name in a model that declares it.
PI = "pi"
QUERIES = [name for name, function in FUNCTIONS.items() if function.answered_by]
# What books and other tools call some of them, in small letters.
OTHER_NAMES = {
    other: name
    for name, others in {
        "P": "p pr prob probability",
        "E": "e mean ev expectation expected average avg",
        "Var": "v var variance",
        "sd": "sd std stdev stddev sigma",
        "Cov": "cov covariance",
        "corr": "cor correlation rho",
        "choose": "c comb ncr binom combinations",
        "factorial": "fact",
        "product": "prod",
        "distinct": "unique",
        "ceil": "ceiling",
        "log": "ln",
        "quantile": "percentile ppf",
        "information": "i mi mutual_information",
        "map": "argmax mpe",
        "separated": "dsep d_separated",
        "VPI": "voi evpi",
        "binomial": "b bin",
        "bernoulli": "ber bern",
        "uniform": "u unif randint discrete_uniform",
        "geometric": "geo geom",
        "hypergeometric": "h hg hyp hyper hypergeom",
        "negative_binomial": "nb nbinom negbin pascal",
        "poisson": "po poi pois",
        "normal": "norm gauss gaussian",
    }.items()
    for other in others.split()
}
_STANDARD = "declare `variable Z ~ normal(mean=0, sd=1)`"
# Hints for functions that the language lacks, which say what to write instead.
INSTEAD = {
    name: hint
    for names, hint in {
        "cbrt root": "write a fractional power, as in x^(1/3)",
        "round": "answers are exact; `--digits` sets the decimal beside them",
        "pow power": "write `^` for a power",
        "perm npr permutations": "write factorial(n) / factorial(n - k)",
        "range": "write a range as 1..6",
        "utility loss": "give them in a block: a line of states, then a row for each action",
        "stationary steady_state limit": "ask for the long run, as in `long_run P(X[t])`",
        "pmf": "write P(X = k)",
        "phi φ pnorm normcdf normalcdf erf": f"{_STANDARD} and ask P(Z < 1.96)",
        "invnorm norminv qnorm probit": f"{_STANDARD} and ask quantile(Z, 0.975)",
        "f": "declare a density as in `variable X ~ density(2 * X, 0 < X < 1)`; "
        "then ask for pdf(X), cdf(X), pdf(X = 1/2) or P(X <= 1/2)",
        "h": "write entropy(X) for the entropy",
        "mgf": "declare `param t` and ask E(exp(t * X))",
        "integral integrate int": "ask for the probability or the mean that it stands for; that of "
        "x^2 from 0 to 3 is 3 * E(X^2), with `variable X ~ uniform[0, 3]`",
        "sin cos tan asin acos atan arcsin arccos arctan": "there are no trigonometric functions; "
        "a formula may use powers, sqrt, exp, log, abs, min, max and if",
        "even odd": "write mod(X, 2) = 0 for even, and = 1 for odd",
    }.items()
    for name in names.split()
}


def prefix_operator(sign: str) -> str:
    """The name in `OPERATIONS` of a sign that stands before its operand: `-` or `not`."""
    return "negative" if sign == "-" else sign


def usage_hint(function: str) -> str:
    """A hint that shows a correct call of a function."""
    return f"write it as in {function}{FUNCTIONS[function].example}"
