"""The words for the classic slips."""

from exactbayes.base.languages import notation_text
from exactbayes.language.resolve.queries import QueryStatement
from exactbayes.model.derivation import Remark, Step, words
from exactbayes.queries.context import Setting
from exactbayes.queries.slips import Mistake, Slip, diagnosis


def advice(slip: Slip) -> str:
    """What to say to someone whose answer is the slip's."""
    notation = notation_text(slip.notation)
    match slip.mistake:
        case Mistake.ROUNDED:
            return words(
                "That is the answer rounded, and `check` compares exactly. "
                "To allow for that, compare abs(... - {number}) with a small number.",
                number=notation,
            )
        case Mistake.SWAPPED:
            return words(
                "That is {query}: the condition and the question are swapped.", query=notation
            )
        case Mistake.NOT_DIVIDED:
            return words(
                "That is {query}: it is still to be divided by the probability of the condition.",
                query=notation,
            )
        case Mistake.CONDITION_IGNORED:
            return words(
                "That is {query}, as if it were independent of the condition.", query=notation
            )
        case Mistake.REPLACEMENT:
            return words(
                "That is the answer with replacement, but what is drawn here is not put back."
            )
        case Mistake.NO_SMOOTHING:
            return words("That is the answer with the smoothing left out.")
        case Mistake.NO_SQUARE_ROOT:
            return words("That is the variance, whose square root is still to be taken.")
        case Mistake.MEAN_SQUARE:
            return words(
                "That is the mean square, from which the square of the mean is still to be taken."
            )
        case Mistake.COMPLEMENT:
            return words("That is 1 less the answer: the probability of the complement.")
        case Mistake.PRIOR_IGNORED:
            return words(
                "That is the answer with the prior ignored, as if each state were as likely."
            )
        case Mistake.NAIVE_BAYES:
            return words("That is the answer if the observations were independent given the cause.")
        case Mistake.OVERLAP:
            return words(
                "That is the sum of the parts' probabilities, which counts their overlap twice."
            )
        case Mistake.INDEPENDENT_PARTS:
            return words("That is the answer if the parts were independent, and they are not.")
        case Mistake.RATE_AND_MEAN:
            return words(
                "That is the answer with a rate taken for a mean or a scale, or the other way "
                "round. Each is 1 over the other."
            )
        case Mistake.VARIANCE_AND_SD:
            return words(
                "That is the answer with a normal's variance taken for its standard deviation, "
                "or the other way round."
            )
        case Mistake.START_COUNTED:
            return words(
                "That is the answer with one too many counted, as if the start were a step."
            )
        case Mistake.STEP_LEFT_OUT:
            return words(
                "That is the answer with one too few counted, as if the loop's first or last step "
                "were left out."
            )
        case Mistake.POWER_TOO_HIGH:
            return words(
                "That is the answer one step later, as if the start were a step. The power of the "
                "matrix is the number of moves."
            )
        case Mistake.POWER_TOO_LOW:
            return words(
                "That is the answer one step earlier. The power of the matrix is the number of "
                "moves."
            )
        case Mistake.STATIONARY:
            return words(
                "That is the answer in the long run, by the stationary law. A given step takes a "
                "power of the matrix."
            )
        case Mistake.BY_COLUMNS:
            return words(
                "That is the answer with the matrix read by columns. A row is where the chain is, "
                "and a column is where it goes."
            )
        case Mistake.DISCOUNT_OUT_OF_STEP:
            return words("That is the answer with the power of the discount out by one.")
        case Mistake.DENSITY:
            return words(
                "That is the density there. A density is no probability: one value of a "
                "continuous variable has probability 0."
            )


def advice_on_check(setting: Setting, check: QueryStatement) -> list[Step]:
    """What to say of a `check` that has failed: nothing, unless a slip accounts for it."""
    slip = diagnosis(setting, check)
    return [Remark((advice(slip),))] if slip else []
