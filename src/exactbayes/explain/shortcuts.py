"""What the working says of the shortcuts that inference took with draws and folds."""

from collections.abc import Iterable

from exactbayes.inference.elimination import Shortcut
from exactbayes.model.derivation import Page


def write_shortcuts(page: Page, shortcuts: Iterable[Shortcut]) -> None:
    for shortcut in shortcuts:
        match shortcut:
            case "skipped_draws":
                page.say(
                    "Draws that are not mentioned change nothing: any place in the order is as "
                    "good as the first."
                )
            case "tallied_values":
                page.say(
                    "Only how often each value comes up matters, so those counts are followed, "
                    "value by value."
                )
            case "counted_matches":
                page.say(
                    "The ways to get each number of matches are counted by inclusion and exclusion."
                )
