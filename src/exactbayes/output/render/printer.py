"""Terms as plain text, in the notation of the language itself."""

import re
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import groupby, pairwise
from typing import Any

from exactbayes.base.languages import decimal_text
from exactbayes.model.derivation import (
    Equation,
    Grid,
    Prose,
    Remark,
    length_in_digits,
    sentence,
    words,
)
from exactbayes.numbers.arithmetic import (
    Infinity,
    Number,
    Rounded,
    Symbolic,
    abridged,
    as_fraction,
    clear_of_0_and_1,
    exact_text,
    exponent_of,
    fixed_point,
    is_formula,
    number_text,
    round_half_up,
    rounded,
    symbols_of,
)
from exactbayes.numbers.terms import (
    BETWEEN,
    INTEGRAL,
    OVER_RANGE,
    SERIES,
    Actions,
    CompoundTerm,
    DecimalTerm,
    DisjunctionTerm,
    Event,
    FunctionTerm,
    Identifier,
    Interval,
    Notation,
    Phrase,
    PiecewiseFormula,
    Range,
    Solution,
    Stacked,
    State,
    Term,
    Undefined,
    Words,
    phrase,
)
from exactbayes.output.render.decimal_marks import (
    has_marks,
    list_separator,
    marked_atoms,
    parts_of,
)
from exactbayes.output.render.style import Style

_BINDING = {"+": 1, "-": 1, "minus": 1, "*": 2, "times": 2, "over": 2, "/": 3, "^": 4}
_BINDING |= dict.fromkeys(OVER_RANGE, 2)
ATOM = 5
# A short decimal has no more places, and a short fraction no more digits below, than these.
_SHORT_PLACES, _SHORT_DIGITS = 8, 6
# How many more digits than the style's a number may get, so that its line reads as true.
MOST_GUARD_DIGITS = 12
_LONGEST_RUN = 5
_SHORT_FORM = 24
# A book's signs for ours, and its brackets for some functions.
BOOK_SIGNS = {"<=": "≤", ">=": "≥", "!=": "≠", "*": "×", "~": "∼"}
FENCES = {"abs": ("∣", "∣"), "floor": ("⌊", "⌋"), "ceil": ("⌈", "⌉")}
LOGARITHM_BASES = {"log2": "2", "log10": "10"}


def is_constant(term: Term) -> bool:
    """Whether a term is an irrational or infinite number, with no parameter or variable in it."""
    return isinstance(term, Symbolic) and not is_formula(term) and not symbols_of(term)


def has_only_digits(term: Term) -> bool:
    """Whether a term is a number with no closed form, so that only its decimal can be shown."""
    return isinstance(term, Symbolic) and term.is_known_by_digits and is_constant(term)


def decimal(term: Term, digits: int) -> Rounded | None:
    """The decimal that is worth showing beside a value, if there is one."""
    if isinstance(term, Symbolic):
        if has_only_digits(term):
            from exactbayes.numbers.symbolic.balls import proved_digits

            return proved_digits(term, digits)
        return term.decimal(digits)
    if not isinstance(term, Fraction | int) or (
        term.denominator == 1 and abs(term.numerator) < 10**15
    ):
        return None
    return rounded(term, digits)


def significant(value: Fraction, digits: int) -> Rounded:
    """A decimal with `digits` places after any zeros that follow the point. Halves round up."""
    zeros = max(-exponent_of(abs(value.numerator), value.denominator) - 1, 0)
    if zeros >= _SHORT_PLACES or abs(value) >= 10**15:
        return rounded(value, digits)
    units, places = clear_of_0_and_1(value, digits + zeros, round_half_up)
    text, is_exact = fixed_point(units, places), not pow(10, places, value.denominator)
    return Rounded(text.rstrip("0").rstrip(".") if is_exact else text, is_exact)


def is_short_decimal(value: Fraction) -> bool:
    return not pow(10, _SHORT_PLACES, value.denominator)


def is_long_fraction(term: Term) -> bool:
    """Whether a term is a fraction that is too long to take in, or a set that ends at one."""
    if isinstance(term, Solution):
        return any(map(is_long_fraction, _ends(term)))
    return isinstance(term, Fraction) and term.denominator >= 10**_SHORT_DIGITS


class TextPrinter:
    """Prints terms as plain text. A subclass changes how the pieces are spelt."""

    # Between the factors of a formula, and round a part that runs over several lines.
    close_times = "*"
    fences = "(", ")"
    # How tightly a decimal with an exponent holds together.
    exponent_binding = ATOM

    def __init__(self, style: Style) -> None:
        self.style = style
        if style.school and self.close_times == "*":
            self.close_times = "·"

    def term(self, term: Term) -> str:
        if approximation := self.in_place(term):
            return self.numeral(approximation.text)
        match term:
            case bool():
                return self.words(words("true") if term else words("false"))
            case str():
                return self.words(term)
            case Identifier() | State() | Event() | FunctionTerm() | DisjunctionTerm() | Phrase():
                return self.notation(term)
            case Words() | Stacked():
                return self.notation(phrase(term))
            case CompoundTerm():
                return self._compound(term)
            case Undefined():
                return self.words(words("undefined"))
            case Range(low, high):
                return self._range(*map(self.term, self.told_apart([low, high])))
            case Actions(names, are_tied):
                tie = self._aside(sentence("(tie)")) if are_tied and len(names) > 1 else ""
                return self._either([self.notation(State(name)) for name in names]) + tie
            case Solution():
                return self.solution(term)
            case PiecewiseFormula():
                return self.cases(self.pieces(term))
            case DecimalTerm(value, True):
                return self._rounded(value)
            case DecimalTerm(value, _, int(digits)):
                return self.numeral(significant(value, digits).text)
            case DecimalTerm(value):
                if is_short_decimal(value):
                    return self.numeral(number_text(value))
                if self.is_rounded(term):
                    return self.numeral(significant(value, self.style.digits).text)
                return self.number(value)
        if is_constant(term) and self.is_rounded(term):
            return self._rounded(term)
        written = self.written(term)
        return self.number(term) if written is term else self.term(written)

    def in_place(self, term: Term) -> Rounded | None:
        """The decimal that the `decimals` style prints in place of a number that is not whole."""
        if not self.style.decimals:
            return None
        if isinstance(term, DecimalTerm) and not term.digits:
            term = term.value
        is_fraction = isinstance(term, Fraction) and term.denominator > 1
        return self.decimal(term) if is_fraction or is_constant(term) else None

    def told_apart(self, terms: Iterable[Term]) -> list[Term]:
        """The terms, with more digits if the `decimals` style would make two numbers read alike."""
        terms = list(terms)
        if not self.style.decimals:
            return terms
        numbers = [t.value if isinstance(t, DecimalTerm) else t for t in terms]
        shown = {
            number: Fraction(near.text) if (near := self.in_place(number)) else number
            for number in numbers
            if isinstance(number, int | Fraction) or self.in_place(number)
        }
        if len(set(shown.values())) == len(shown):
            return terms
        values = {n: v for n in shown if not has_only_digits(n) and (v := as_fraction(n))}
        for digits in range(self.style.digits + 1, self.style.digits + MOST_GUARD_DIGITS + 1):
            if len({Fraction(significant(v, digits).text) for v in values.values()}) == len(values):
                break
        return [
            DecimalTerm(values[n], digits=digits) if self.is_rounded(n) and n in values else term
            for n, term in zip(numbers, terms)
        ]

    def worded(self, template: Remark) -> str:
        """A `sentence` whose gaps hold printed text, each marked as `Prose`."""
        return "".join(
            part.text if isinstance(part, Prose) else self.term(part) for part in template.parts
        )

    def _aside(self, template: Remark) -> str:
        """A `sentence` that follows a value after a space."""
        first, *rest = template.parts
        spaced = (f" {first}",) if isinstance(first, str) else (" ", first)
        return self.worded(Remark((*spaced, *rest)))

    def _range(self, low: str, high: str) -> str:
        return self.worded(sentence("{low} to {high}", low=Prose(low), high=Prose(high)))

    def _either(self, printed: Sequence[str]) -> str:
        return self.words(f" {words('or')} ").join(printed)

    def written(self, term: Term) -> Term:
        """A formula or a closed form in its parts. Any other term stays as it is."""
        if not isinstance(term, Symbolic) or isinstance(term, Infinity):
            return term
        if self.style.sympy or (is_constant(term) and self.is_rounded(term)):
            return term
        from exactbayes.numbers.symbolic.writing import written

        parts = written(term, self.style.digits)
        # Rounded coefficients could move a formula's values by far more than their own last place.
        return _with_quotients(parts) if self.style.decimals else parts

    def pieces(self, formula: PiecewiseFormula) -> list[tuple[str, str]]:
        """Each piece of a formula: its value, and the words that say where it holds."""
        rows = []
        for where, value in formula.pieces:
            is_irrational = any(isinstance(end, Symbolic) for end in _ends(where))
            about = self.beside(where) if is_irrational else ""
            condition = sentence("if {condition}", condition=Prose(self.solution(where)))
            rows.append((self.marked(value), self.worded(condition) + about))
        if formula.elsewhere is not None:
            rows.append((self.marked(formula.elsewhere), self.words(words("otherwise"))))
        return rows

    def cases(self, pieces: Sequence[tuple[str, str]]) -> str:
        """The `pieces` of a formula as one term."""
        return "; ".join(f"{value} {where}" for value, where in pieces)

    def marked(self, term: Term) -> str:
        """A term that follows no equals sign, with `≈` before it if it is rounded."""
        return self._mark(term) + self.term(term)

    def _mark(self, term: Term) -> str:
        return self.sign("≈").lstrip() if self.is_rounded(term) else ""

    def _mark_in_prose(self, term: Term) -> str:
        return self._mark(term) if self.style.decimals or has_only_digits(term) else ""

    def in_prose(self, term: Term) -> str:
        """A term within a sentence, or on a tree's edge."""
        return self._mark_in_prose(term) + self.term(term)

    def words(self, text: str) -> str:
        return text

    def notation(self, term: Notation) -> str:
        if self.style.school and isinstance(term, Identifier) and term.text == "pi":
            return "π"
        if self.style.sympy or not has_marks(term):
            return str(term)
        return "".join(
            self.notation(atom.flat) if isinstance(atom, Stacked) else str(atom)
            for atom in marked_atoms(term)
        )

    def number(self, number: Number) -> str:
        text = exact_text(number)
        if self.style.school and isinstance(number, Infinity):
            return text.replace("oo", "∞")
        return text if self.style.exact else abridged(text, length_in_digits)

    def numeral(self, text: str) -> str:
        """A decimal, which may have an exponent."""
        return text if self.style.sympy else decimal_text(text)

    def sign(self, sign: str) -> str:
        """An operator or a relation, with its spaces."""
        if sign == ":":
            return ": "
        if self.style.school:
            sign = BOOK_SIGNS.get(sign, sign)
        return " × " if sign == "*" else f" {sign} "

    def decimal(self, term: Term) -> Rounded | None:
        approximation = decimal(term, self.style.digits)
        if not (approximation and self.style.school):
            return approximation
        near = as_fraction(term)
        if near and near.denominator > 1:
            return significant(near, self.style.digits)
        return approximation

    def _rounded(self, number: Number) -> str:
        approximation = self.decimal(number)
        return self.numeral(approximation.text) if approximation else self.number(number)

    def is_rounded(self, term: Term) -> bool:
        """Whether a term is printed as a rounded decimal.

        A problem in decimals is not worked in long fractions, unless the style is exact. Nor does
        the `school` style write out a long closed form, or a normal tail. A number
        that is known by its digits is always rounded, unless it has SymPy's spelling.
        """
        if isinstance(term, CompoundTerm):
            return any(map(self.is_rounded, term.terms))
        if isinstance(term, Range):
            return any(map(self.is_rounded, term))
        if approximation := self.in_place(term):
            return not approximation.exact
        if isinstance(term, DecimalTerm) and term.digits:
            return True
        if isinstance(term, DecimalTerm) and term.is_score:
            return not rounded(term.value, self.style.digits).exact
        if isinstance(term, Symbolic) and term.is_known_by_digits and not self.style.sympy:
            return is_constant(term) or self.is_rounded(self.written(term))
        if self.style.school and is_constant(term):
            text = str(term)
            return "erf" in text or len(text) > _SHORT_FORM
        if not isinstance(term, DecimalTerm) or self.style.exact or is_short_decimal(term.value):
            return False
        below = term.value.denominator
        return below >= 10**_SHORT_DIGITS or not pow(10, below.bit_length(), below)

    def beside(self, term: Term) -> str:
        """The decimal that follows an exact value: ` ≈ 0.979592` or ` = 0.8`, or nothing."""
        if self.in_place(term) or (self.style.decimals and isinstance(term, Range | Solution)):
            return ""
        if isinstance(term, DecimalTerm):
            is_fraction = not (
                term.is_score or is_short_decimal(term.value) or self.is_rounded(term)
            )
            return self.beside(term.value) if is_fraction else ""
        if not isinstance(term, Range | Solution):
            approximation = None if self.is_rounded(term) else self.decimal(term)
            if not approximation:
                return ""
            sign = "=" if approximation.exact else "≈"
            return self.sign(sign) + self.numeral(approximation.text)
        ends = list(term) if isinstance(term, Range) else _ends(term)
        decimals = {end: near for end in ends if (near := self.decimal(end))}
        if all(map(self.is_rounded, decimals)):
            # A point has `≈`, where an inequality has no sign to say so.
            intervals = term.intervals if isinstance(term, Solution) else ()
            is_unsaid = decimals and not all(interval.is_point for interval in intervals)
            return self._aside(sentence("(rounded)")) if is_unsaid else ""
        are_exact = all(approximation.exact for approximation in decimals.values())
        if isinstance(term, Range):
            values = Prose(self._range(*map(self._rounded, term)))
        else:
            values = Prose(self.solution(term, True))
        if are_exact:
            return self._aside(sentence("(that is, {values})", values=values))
        return self._aside(sentence("(rounded: {values})", values=values))

    def signs(self, equation: Equation) -> list[str]:
        """What stands between each side and the next."""
        sides, relation, _ = equation
        if relation == ":":
            return [self.sign(relation) + self._mark_in_prose(side) for side in sides[1:]]
        return [
            self.sign("≈" if relation == "=" and any(pair) else relation)
            for pair in pairwise(map(self.is_rounded, sides))
        ]

    def ending(self, equation: Equation) -> str:
        """What follows the last side: a result's decimal, or that an inequality is rounded."""
        sides, relation, is_result = equation
        if self.style.decimals and relation not in "=≈:" and any(map(self.is_rounded, sides)):
            return self._aside(sentence("(rounded)"))
        return self.beside(sides[-1]) if is_result else ""

    def sides(self, equation: Equation) -> list[str]:
        """The printed sides. Each but the first starts with its sign; the last has any decimal."""
        signs = ["", *self.signs(equation)]
        sides = [sign + self.term(side) for sign, side in zip(signs, equation.sides)]
        sides[-1] += self.ending(equation)
        return sides

    def cell(self, grid: Grid, column: int, term: Term) -> tuple[str, str]:
        """A cell of a table, and any decimal beside it."""
        has_decimal = grid.decimals and column >= grid.labels
        if grid.is_compact and isinstance(term, Solution):
            has_decimal = False
        return self.marked(term), self.beside(term) if has_decimal else ""

    def value(self, term: Term) -> str:
        """An answer that stands alone, with its decimal."""
        return "".join(self.cell(Grid((), ()), 0, term))

    def runs(self, remark: Remark) -> Iterator[str]:
        """The text of each part of a remark."""
        for part in parts_of(remark):
            yield part.text if isinstance(part, Prose) else self.in_prose(part)

    def solution(self, solution: Solution, decimals: bool = False) -> str:
        """A parameter's solution set, as equations and inequalities joined by `or`."""
        name = self.notation(solution.cell or Identifier(solution.parameter))
        shown = dict(zip(_ends(solution), self.told_apart(_ends(solution))))

        def end(number: Number) -> str:
            return self._rounded(number) if decimals else self.term(shown[number])

        def interval(interval: Interval) -> str:
            low, high, has_low, has_high = interval
            below, above = (self.sign("<=" if has else "<") for has in (has_low, has_high))
            if low is None:
                if high is None:
                    return self.worded(sentence("every {name}", name=Prose(name)))
                return name + above + end(high)
            if high is None:
                return name + self.sign(">=" if has_low else ">") + end(low)
            if interval.is_point:
                is_rounded = self.is_rounded(low) and not decimals
                return name + self.sign("≈" if is_rounded else "=") + end(low)
            return end(low) + below + name + above + end(high)

        if not solution.intervals:
            return self.worded(sentence("no {name}", name=Prose(name)))
        if solution.is_whole:
            numbers = map(self.term, _with_short_runs(solution))
            return name + self.sign("=") + self.words(f"{list_separator()} ").join(numbers)
        text = self._either(list(map(interval, solution.intervals)))
        stretches = tuple(interval for interval in solution.intervals if not interval.is_point)
        ends = _ends(solution._replace(intervals=stretches))
        if self.style.decimals and any(map(self.is_rounded, ends)):
            return text + self._aside(sentence("(rounded)"))
        return text

    def bracketed(self, text: str) -> str:
        return f"({text})"

    def quotient(self, top: Term, bottom: Term, is_close: bool) -> str:
        is_close |= all(isinstance(t, int | Fraction) and t.denominator == 1 for t in (top, bottom))
        is_product = isinstance(top, CompoundTerm) and top.operator != "/"
        parts = self.operand(top, 2 if is_product else ATOM), self.operand(bottom, 4)
        return ("/" if is_close else " / ").join(parts)

    def applied(self, function: str, terms: Sequence[Term]) -> str:
        """A function applied to its arguments."""
        separator = "," if self.style.sympy else list_separator()
        arguments = f"{separator} ".join(map(self.term, terms))
        if not self.style.school:
            return f"{function}({arguments})"
        match function:
            case "sqrt":
                return f"√{self.operand(terms[0], ATOM)}"
            case "exp":
                return self.power(Identifier("e"), terms[0])
            case "factorial":
                return f"{self.operand(terms[0], ATOM)}!"
            case "prior_mean" | "posterior_mean":
                return f"E[{mean_label(function)}]({arguments})"
        if function in FENCES:
            return arguments.join(FENCES[function])
        if function in LOGARITHM_BASES:
            return f"log[{LOGARITHM_BASES[function]}]({arguments})"
        return f"{self.function_name(function)}({arguments})"

    def function_name(self, function: str) -> str:
        names = {"choose": "C", "log": "ln", "gamma": "Γ"} if self.style.school else {}
        return names.get(function, function)

    def power(self, base: Term, exponent: Term) -> str:
        return f"{self.operand(base, ATOM)}^{self.operand(exponent, ATOM)}"

    def over_range(self, operator: str, body: Term, variable: Term, low: Term, high: Term) -> str:
        """An integral, a sum, or an antiderivative between its limits."""
        inside, name, start, end = map(self.term, (body, variable, low, high))
        if self.style.sympy and operator == BETWEEN:
            return f"Limit({inside}, {name}, {end}, '-') - Limit({inside}, {name}, {start}, '+')"
        if self.style.sympy:
            function = "Integral" if operator == INTEGRAL else "Sum"
            return f"{function}({inside}, ({name}, {start}, {end}))"
        if operator == BETWEEN:
            return words("[{formula}] from {low} to {high}", formula=inside, low=start, high=end)
        if operator == SERIES:
            return f"Σ({name} = {self._range(start, end)}) {self.operand(body, 2)}"
        differential = f"d{name}" if len(name) == 1 else f"d({name})"
        return f"∫({self._range(start, end)}) {self.operand(body, 2)} {differential}"

    def negative(self, text: str) -> str:
        return f"-{text}"

    def operand(self, term: Term, binding: int) -> str:
        """A term, in brackets unless it holds together at least as tightly as `binding`."""
        term = self.written(term)
        text = self.term(term)
        return text if self.binding(term) >= binding else self.bracketed(text)

    def binding(self, term: Term) -> int:
        """The precedence of a term's outermost operator as printed, or `ATOM` if it has none."""
        approximation = self.in_place(term)
        if self.style.decimals and isinstance(term, DecimalTerm) and term.digits:
            approximation = significant(term.value, term.digits)
        if approximation:
            if approximation.text.startswith("-"):
                return 1
            return self.exponent_binding if "e" in approximation.text else ATOM
        if isinstance(term, DecimalTerm):
            is_atom = term.value > 0 and (is_short_decimal(term.value) or self.is_rounded(term))
            return ATOM if is_atom else self.binding(term.value)
        if isinstance(term, CompoundTerm):
            if self.style.school and term.operator in ("exp", "sqrt", "factorial"):
                return _BINDING["^"]
            return _BINDING.get(term.operator, ATOM)
        if isinstance(term, Symbolic):
            if is_constant(term) and self.is_rounded(term):
                return 1 if term.is_negative() else ATOM
            text = str(term)
            while (outer := re.sub(r"\([^()]*\)", "", text)) != text:
                text = outer
            if text.isidentifier():
                return ATOM
            return 1 if re.search("^-| [-+] ", text) else 2
        if isinstance(term, int | Fraction):
            if term < 0:
                return 1
            return ATOM if term.denominator == 1 else _BINDING["/"]
        return ATOM

    def _compound(self, compound: CompoundTerm) -> str:
        operator, terms = compound
        if operator in ("/", "over"):
            return self.quotient(terms[0], terms[1], operator == "over")
        if operator == "^":
            return self.power(*terms)
        if operator == "minus":
            return self.negative(self.operand(terms[0], 2))
        if operator in OVER_RANGE:
            return self.over_range(operator, *terms)
        if operator == "=":
            return self.term(terms[0]) + self.sign("=").strip() + self.term(terms[1])
        if operator not in _BINDING:
            return self.applied(operator, terms)
        texts = [self.operand(terms[0], _BINDING[operator])]
        for sign, term in signed(compound):
            joint = self.close_times if sign == "times" else self.sign(sign)
            texts += joint, self.operand(term, 2)
        return "".join(texts)


def mean_label(function: str) -> str:
    """What stands under the E of a mean over a prior or a posterior."""
    return words("prior") if function == "prior_mean" else words("posterior")


def signed(compound: CompoundTerm) -> Iterator[tuple[str, Term]]:
    """The terms of a compound after the first, each with the sign that goes before it."""
    for term in compound.terms[1:]:
        if compound.operator == "+" and isinstance(term, CompoundTerm) and term.operator == "minus":
            yield "-", term.terms[0]
        else:
            yield compound.operator, term


def _with_quotients(term: Term) -> Term:
    """A term with each fraction as a quotient of whole numbers, which no style rounds."""
    if isinstance(term, CompoundTerm):
        return term._replace(terms=tuple(map(_with_quotients, term.terms)))
    if not isinstance(term, Fraction) or term.denominator == 1:
        return term
    quotient = CompoundTerm("/", abs(term).as_integer_ratio())
    return CompoundTerm("minus", (quotient,)) if term < 0 else quotient


def _ends(solution: Solution) -> list[Number]:
    ends = (end for interval in solution.intervals for end in (interval.low, interval.high))
    return [end for end in ends if end is not None]


def _with_short_runs(solution: Solution) -> Iterator[Term]:
    """A solution's whole numbers, with dots for the middle of each long run."""
    numbers: list[Any] = [interval.low for interval in solution.intervals]
    for _, pairs in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        run = [number for _, number in pairs]
        yield from run if len(run) <= _LONGEST_RUN else (*run[:2], "…", run[-1])
