"""The limits that keep a slip from becoming a hang. docs/limits.md lists them."""

from exactbayes.base.errors import LimitError, Span

NUMBER_DIGITS = 4_000
POWER_DIGITS = 100_000
RESULT_DIGITS = 1_000_000
SHOWN_DIGITS = 10_000
NESTING = 50
SYNTAX_ERRORS = 100

EXPANSION = 200_000
ITERATIONS = 10_000
STATES = 100_000
ALL_STATES = 2_000_000
TABLE_CELLS = 3_000_000
ALL_CELLS = 10_000_000
PARENTS = 100
TRIALS = 10_000
LISTED_COUNTS = 10_000
TABLE_DIGITS = 200_000_000
ADDITIONS = 50_000_000
WORK = 300_000_000
DIAGRAM_CHOICES = 10_000
CHAIN_STATES = 120_000
CHAIN_CASES = 2_000_000
LISTED_WAITS = 100

JOINT_CELLS = 65_536
LINEAR_ROWS = 400

FORMULA_DEGREE = 1_000
FORMULA_TERMS = 2_000
FORMULA_WORK = 5_000_000
BERNSTEIN_COEFFICIENTS = 100_000
PIECES = 5_000
INTEGRATED_PIECES = 3_000
PIECE_PRODUCTS = 100_000
CLOSED_TERMS = 20_000
TERM_PRODUCTS = 1_000_000
CLOSED_FORM_BITS = 32_768
INTEGRAL_BITS = 1_024
INTEGRAL_TIE_BITS = 256
INTEGRAND_VALUES = 20_000
RANGE_BITS = 4_096
SUMMED_TERMS = 100_000
ROOT_DERIVATIVES = 60
SOLVE_DEGREE = 200
SOLVE_RANGES = 1_000

FILE_BYTES = 100_000_000
INCLUDES = 100
UNPACKING = 400
ROW_BYTES = 2_000_000
CLASSES = 1_000
DEALT_CASES = 20_000_000
SCORED_ROWS = 2_000
SCORED_CELLS = 100_000
SHEET_ROWS = 1_048_575
SHEET_COLUMNS = 16_384
SHEET_CELL_CHARACTERS = 32_767
RELEARNING = 500_000_000
BARS = 200
DRAWN_VALUES = 20_000
DRAWN_STATES = 60
DRAWN_MOVES = 300
DRAWN_VARIABLES = 80
SLIDER_CELLS = 200
VARIANTS = 1_000
PICTURE_BYTES = 10_000_000
THROWN_DRAWS = 2_000
COMPARED_DRAWS = 1_000
BOX_PLACES = 30
BOX_DIGITS = 12
BOX_CHOICES = 32
PLACES_AGAINST_SLIPS = 4
CANVAS_QUESTION = 16_000
TIED_STATES = 5_000_000
EDITOR_SECONDS = 10
PROGRAM_SECONDS = 60
PROGRAM_CHARACTERS_A_SECOND = 5_000


def most_unpacked(packed: int) -> int:
    """The bytes that a data file of this size may unpack to."""
    return max(FILE_BYTES, UNPACKING * packed)


def require(size: int, limit: int, what: str, span: Span | None, help: str | None = None) -> None:
    """Refuse a `size` past `limit`. `what` describes it, with `{}` where the size goes."""
    if size > limit:
        before, _, after = what.rpartition("{}")
        raise LimitError(f"{before}{rough(size)}{after}; the limit is {limit:,}", span, help)


def rough(size: int) -> str:
    """A size in full where that is readable, else as a power of ten that it exceeds."""
    if size < 10**15:
        return f"{size:,}"
    return f"over {power_below(size)}"


def power_below(size: int) -> str:
    """A power of ten that a size exceeds, and is near."""
    return f"10^{(size.bit_length() - 1) * 30102 // 100_000}"
