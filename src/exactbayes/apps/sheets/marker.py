"""What `sheet.js` says to a reader, in the sheet's language."""

from exactbayes.base.languages import decimal_mark, translated, translated_as


def marker_wording() -> dict[str, str]:
    """The decimal mark, and each template by its name in the scripts, which fill in its gaps."""
    return {
        "decimalMark": decimal_mark(),
        "right": translated("Right."),
        "rounded": translated("Right, to the places that you gave."),
        "tabled": translated("Right, as a printed normal table gives it."),
        "readAs": translated("{verdict} It is read as {number}."),
        "wrong": translated("Not right."),
        "slip": translated("Not right. {advice}"),
        "close": translated("Very close. Keep more places as you work."),
        "morePlaces": translated("Give more places, or a fraction."),
        "asPercentage": translated("Give the answer as a percentage."),
        "whichReading": translated("Do you mean {one} or {other}? Type it so."),
        "sidesDiffer": translated("Those sides differ. Type just one."),
        "unreadChoice": translated("That is not understood. Type {choices}."),
        # Translators: two of the choices that a reader may type.
        "either": translated("{one} or {other}"),
        # Translators: never shown. The word that a reader may type between two states.
        "and": translated_as("typed between two states", "and"),
        "unreadNumber": translated(
            "That is not understood. Type a number such as 3/8, 0.375, 37.5% or 1 - (5/6)^4."
        ),
        "tooLong": translated("That is too long."),
        "tooLarge": translated("That is too large."),
        "byZero": translated("That divides by 0."),
        "notWorkedOut": translated("That cannot be worked out here. Type it as a decimal."),
        "mixed": translated("Is {number} a mixed number? Write it with +, or as one fraction."),
        "twoWays": translated("That can be read in two ways. Put in spaces, signs or brackets."),
        "divided": translated("It is not clear what is divided by what. Put in brackets."),
    }
