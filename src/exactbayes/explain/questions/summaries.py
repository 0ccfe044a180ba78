"""The sentences that say what a long working leaves out."""

from exactbayes.base.languages import count_text
from exactbayes.model.derivation import Remark, plural, sentence


def actions_left_out(count: int) -> Remark:
    return plural(
        "This is a summary: it leaves out {count} more action.",
        "This is a summary: it leaves out {count} more actions.",
        count,
    )


def assignments_left_out(count: int) -> Remark:
    return plural(
        "This is a summary: it leaves out {count} more tied assignment.",
        "This is a summary: it leaves out {count} more tied assignments.",
        count,
    )


def pairs_left_out(count: int) -> Remark:
    return plural(
        "This is a summary: it leaves out {count} more pair.",
        "This is a summary: it leaves out {count} more pairs.",
        count,
    )


def parts_left_out(count: int) -> Remark:
    return plural(
        "This is a summary: it leaves out {count} more part.",
        "This is a summary: it leaves out {count} more parts.",
        count,
    )


def regions_left_out(count: int) -> Remark:
    return plural(
        "This is a summary: it leaves out {count} more region.",
        "This is a summary: it leaves out {count} more regions.",
        count,
    )


def tables_left_out(count: int) -> Remark:
    return plural(
        "This is a summary: it leaves out {count} more table.",
        "This is a summary: it leaves out {count} more tables.",
        count,
    )


def terms_left_out(count: int) -> Remark:
    return plural(
        "This is a summary: it leaves out {count} more term.",
        "This is a summary: it leaves out {count} more terms.",
        count,
    )


def variables_left_out(count: int) -> Remark:
    return plural(
        "This is a summary: it leaves out {count} more variable.",
        "This is a summary: it leaves out {count} more variables.",
        count,
    )


def events_cut_short(shown: int, total: int) -> Remark:
    return sentence(
        "This is a summary: it shows {shown} of {total} events.",
        shown=str(shown),
        total=count_text(total),
    )


def outcomes_cut_short(shown: int, total: int) -> Remark:
    return sentence(
        "This is a summary: it shows {shown} of {total} outcomes.",
        shown=str(shown),
        total=count_text(total),
    )


def regions_cut_short(shown: int, total: int) -> Remark:
    return sentence(
        "This is a summary: it shows {shown} of {total} regions.",
        shown=str(shown),
        total=count_text(total),
    )


def tables_cut_short(shown: int, total: int) -> Remark:
    return sentence(
        "This is a summary: it shows {shown} of {total} tables.",
        shown=str(shown),
        total=count_text(total),
    )


def values_cut_short(shown: int, total: int) -> Remark:
    return sentence(
        "This is a summary: it shows {shown} of {total} values.",
        shown=str(shown),
        total=count_text(total),
    )
