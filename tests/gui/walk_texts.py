"""What the walk types. No text is a path that leaves its folder, an address or a program."""

import math
import re

from PySide6.QtGui import QTextDocumentFragment

from specstudio.engine.settings import described_settings
from specstudio.gui.widgets.form import SettingsForm

_NUMBER = re.compile(r"\d+(?:\.\d+)?(?:e-?\d+)?")
_EXAMPLE = re.compile(r"(?:e\.g\.|such as|: )\s*([^\n]+?)(?:[.,] |\.?$)", re.MULTILINE)
_FACTORS = (0.1, 0.5, 0.9, 1, 1.1, 2, 10)
_USUAL = ("", "1", "2", "3", "5", "0.1", "0.5", "20", "100", "5000", "4850-4950", "5005-5100", "6000-6030")
EXTREME = ("0", "-1", "1e-300", "1e-9", "999999", "1e9", "1e308", "-1e308", "9" * 20, "nan", "inf", "0-1e9")
NONSENSE = (
    *(" ", "abc", "1,5", "5 K", "6000-5000", "5000-5000", "-", "=", ",", "(", "'", '"', "a/b", "\\"),
    *("%s {0}", "<b>&", "α Cen ★", "x" * 300, "teff >", "teff=:", "²"),
)


def limits_of(field):
    """Those of a setting in a form. They are the most extreme numbers that reach a job."""
    if not isinstance(form := field.parentWidget(), SettingsForm):
        return []
    abouts = [
        it.about for it in described_settings(type(form.last_valid)) if form.fields.get(it.name) is field
    ]
    return [f"{limit:.10g}" for about in abouts for limit in (about.low, about.high) if math.isfinite(limit)]


def examples_for(field):
    hint = f"{field.placeholderText()}\n{QTextDocumentFragment.fromHtml(field.toolTip()).toPlainText()}"
    return [*_EXAMPLE.findall(hint), field.placeholderText()]


def _with_number(random, text, change):
    """One of the numbers in a text is replaced."""
    if not (numbers := list(_NUMBER.finditer(text))):
        return text
    chosen = random.choice(numbers)
    return text[: chosen.start()] + change(chosen[0]) + text[chosen.end() :]


def _scaled(number, factor):
    return format(float(number) * factor or factor, ".0f" if number.isdigit() else ".6g")


def _about_spectra(random, table):
    name, other = random.choices(list(table.columns), k=2)
    value = table[name][random.randrange(len(table))].item()
    condition = f"{name} {random.choice(('<', '>=', '==', '!='))} {value!r}"
    return random.choice((condition, condition, name, f"{name}, {other}", str(value), f"{name}={other}"))


def text_for(random, field, present, table):
    """Sensible, extreme or nonsense. `table` is the catalogue."""
    model = present if _NUMBER.search(present) else random.choice(examples_for(field))
    limits = limits_of(field)
    match random.choice(("near", "near", "usual", "fitting", "fitting", "extreme", "nonsense")):
        case "near" if _NUMBER.search(model):
            return _with_number(random, model, lambda it: _scaled(it, random.choice(_FACTORS)))
        case "near" if not limits:
            return model
        case "fitting" if limits:
            return random.choice(limits)
        case "fitting" if len(table):
            return _about_spectra(random, table)
        case "extreme":
            within = model if _NUMBER.search(model) else "0"
            return _with_number(random, within, lambda _: random.choice(EXTREME))
        case "nonsense":
            return random.choice(NONSENSE)
    return random.choice(_USUAL)
