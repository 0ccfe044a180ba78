"""The command `python -m exactbayes.catalogues`."""

import sys

import click
import polib
from babel import UnknownLocaleError

from exactbayes.base.files import write_text
from exactbayes.base.languages import CATALOGUES, ENGLISH, languages
from exactbayes.base.text import counted
from exactbayes.catalogues.updating import faults, started, template, updated

_SHOWN_FAULTS = 20


@click.command()
@click.argument("codes", nargs=-1, metavar="[CODE]...")
def main(codes: tuple[str, ...]) -> None:
    """Start or update the catalogue of each language, such as fr, and list what is left to do.

    With no CODE, update them all.
    """
    messages, has_faults = template(), False
    for code in codes or languages()[1:]:
        catalogue = updated(_catalogue(code), messages)
        write_text(path := CATALOGUES / f"{code}.po", str(catalogue))
        found = list(faults(catalogue, messages))
        click.echo(f"{path}: {counted(len(messages), 'message')}, {len(found):,} to attend to")
        for fault in found[:_SHOWN_FAULTS]:
            click.echo(f"  {fault}")
        has_faults |= bool(found)
    sys.exit(int(has_faults))


def _catalogue(code: str) -> polib.POFile:
    if code == ENGLISH:
        raise click.UsageError("English is the language of the source, so it has no catalogue")
    try:
        return polib.pofile(CATALOGUES / f"{code}.po") if code in languages() else started(code)
    except OSError as error:
        raise click.ClickException(str(error)) from None
    except (ValueError, UnknownLocaleError):
        raise click.UsageError(
            f"{code} is no language's code; write one such as fr or pt_BR"
        ) from None


if __name__ == "__main__":
    main()
