"""Starts a catalogue, brings one into step with the source, and finds its faults."""

from collections.abc import Iterator
from string import Formatter

import polib

from exactbayes.catalogues.messages import uses


def template() -> polib.POFile:
    """Every message of the source, untranslated, in the order of first use."""
    entries: dict[tuple[str | None, str], polib.POEntry] = {}
    for key, path, _, comment in uses():
        if key:
            entry = entries.setdefault((key.get("msgctxt"), key["msgid"]), polib.POEntry(**key))
            entry.msgid_plural = entry.msgid_plural or key.get("msgid_plural", "")
            entry.flags = ["python-brace-format"] if "{" in entry.msgid else []
            if (path, "") not in entry.occurrences:
                entry.occurrences.append((path, ""))
            if comment not in (entry.comment or ""):
                entry.comment = f"{entry.comment}\n{comment}".strip()
    catalogue = polib.POFile()
    catalogue.extend(entries.values())
    return catalogue


def started(code: str) -> polib.POFile:
    """An empty catalogue, with the plural forms and the decimal mark that Babel knows."""
    from babel import Locale
    from babel.messages.plurals import get_plural
    from babel.numbers import get_decimal_symbol

    locale, catalogue = Locale.parse(code), polib.POFile()
    catalogue.header = f"{locale.english_name} for exactbayes."
    catalogue.metadata = {
        "Language": code,
        "Last-Translator": "",
        "Content-Type": "text/plain; charset=UTF-8",
        "Plural-Forms": get_plural(locale).plural_forms,
        "X-Decimal-Mark": "," if get_decimal_symbol(locale) == "," else ".",
    }
    return catalogue


def updated(old: polib.POFile, messages: polib.POFile) -> polib.POFile:
    """The `messages` with a catalogue's translations. Those that are unused come last, obsolete."""
    new = polib.POFile(wrapwidth=100)
    new.header, new.metadata = old.header, old.metadata
    known = {(entry.msgctxt, entry.msgid): entry for entry in old}
    for message in messages:
        entry = known.pop((message.msgctxt, message.msgid), polib.POEntry())
        is_fuzzy = entry.fuzzy or (_has_text(entry) and entry.msgid_plural != message.msgid_plural)
        for field in ("msgctxt", "msgid", "msgid_plural", "comment", "occurrences"):
            setattr(entry, field, getattr(message, field))
        entry.flags, entry.obsolete = [*(["fuzzy"] if is_fuzzy else []), *message.flags], False
        if not entry.msgid_plural:
            entry.msgstr, entry.msgstr_plural = _forms(entry)[0], {}
        elif not entry.msgstr_plural:
            entry.msgstr_plural = dict.fromkeys(range(_plural_forms(old)), entry.msgstr)
            entry.msgstr = ""
        new.append(entry)
    for entry in filter(_has_text, known.values()):
        entry.obsolete = True
        new.append(entry)
    return new


def faults(catalogue: polib.POFile, messages: polib.POFile) -> Iterator[str]:
    """What is wrong with a catalogue, as a translation of the `messages`."""
    if catalogue.metadata.get("X-Decimal-Mark") not in (".", ","):
        yield "the header X-Decimal-Mark is neither a point nor a comma"
    wanted = {(message.msgctxt, message.msgid, message.msgid_plural): None for message in messages}
    for entry in catalogue:
        key = entry.msgctxt, entry.msgid, entry.msgid_plural
        if entry.obsolete or key not in wanted:
            yield f"obsolete: {entry.msgid!r}"
            continue
        del wanted[key]
        if fault := _fault(entry, _plural_forms(catalogue)):
            yield f"{fault}: {entry.msgid!r}"
    yield from (f"untranslated: {text!r}" for _, text, _ in wanted)


def _fault(entry: polib.POEntry, plural_forms: int) -> str | None:
    forms = _forms(entry)
    if not all(forms):
        return "untranslated"
    if entry.fuzzy:
        return "fuzzy"
    if entry.msgid_plural and sorted(entry.msgstr_plural) != list(range(plural_forms)):
        return "wrong number of plural forms"
    english = _placeholders(entry.msgid_plural or entry.msgid)
    for place, form in enumerate(forms):
        try:
            found = _placeholders(form)
        except ValueError:
            return "unmatched brace"
        # A singular may spell its number out, if English does.
        needed = _placeholders(entry.msgid) if place == 0 and len(forms) > 1 else english
        if lost := needed - found:
            return f"lost {min(lost)}"
        if invented := found - english:
            return f"invented {min(invented)}"
    return None


def _placeholders(text: str) -> set[str]:
    return {
        "{" + name + (f"!{conversion}" if conversion else "") + (f":{spec}" if spec else "") + "}"
        for _, name, spec, conversion in Formatter().parse(text)
        if name is not None
    }


def _forms(entry: polib.POEntry) -> list[str]:
    return [text for _, text in sorted(entry.msgstr_plural.items())] or [entry.msgstr]


def _has_text(entry: polib.POEntry) -> bool:
    return any(_forms(entry))


def _plural_forms(catalogue: polib.POFile) -> int:
    return int(catalogue.metadata["Plural-Forms"].partition(";")[0].partition("=")[2])
