"""What the walk types. No text is a path that leaves its folder, an address or a program."""

import re

_NUMBER = re.compile(r"\d+(?:\.\d+)?(?:e-?\d+)?")
_EXAMPLE = re.compile(r"(?:e\.g\.|such as|: )\s*([^\n]+?)(?:[.,] |\.?$)", re.MULTILINE)
_USUAL = ("", "1", "2", "3", "5", "0.1", "0.5", "20", "100", "5000", "4850-4950", "5005-5100", "6000-6030")
_EXTREME = ("0", "-1", "1e-300", "1e-9", "999999", "1e9", "1e308", "-1e308", "9" * 20, "nan", "inf", "0-1e9")
_NONSENSE = (
    *(" ", "abc", "1,5", "5 K", "6000-5000", "5000-5000", "-", "=", ",", "(", "'", '"', "a/b", "\\"),
    *("%s {0}", "<b>&", "α Cen ★", "x" * 300, "teff >", "teff=:", "²"),
)


def sensible(random, present, hint, table):
    """A neighbour of what the field holds, the example in its hint, or something about the catalogue."""
    examples = _EXAMPLE.findall(hint)
    if _NUMBER.search(present) and random.random() < 0.8:
        factor = random.choice((0.1, 0.5, 0.9, 1.1, 2, 10))
        chosen = random.choice(list(_NUMBER.finditer(present)))
        number = float(chosen[0]) * factor or factor
        digits = f"{number:.0f}" if chosen[0].isdigit() else f"{number:.6g}"
        return present[: chosen.start()] + digits + present[chosen.end() :]
    if examples and random.random() < 0.3:
        return random.choice(examples)
    if not len(table) or random.random() < 0.4:
        return random.choice(_USUAL)
    name, other = random.choices(list(table.columns), k=2)
    value = table[name][random.randrange(len(table))].item()
    condition = f"{name} {random.choice(('<', '>=', '==', '!='))} {value!r}"
    return random.choice((condition, condition, name, f"{name}, {other}", str(value), f"{name}={value}"))


def unreasonable(random):
    return random.choice(random.choice((_EXTREME, _EXTREME, _NONSENSE)))
