"""A label's value or error as text, with the digits that its unit deserves."""


def number_format(unit: str, *, rough: bool = False) -> str:
    """`rough` is for a result. Comparing relations takes one digit more."""
    return {"K": f".{1 - rough}f", "dex": f".{3 - rough}f"}.get(unit, ".4g")


def amount(value: float, unit: str, sign: str = "", *, rough: bool = False) -> str:
    return f"{value:{sign}{number_format(unit, rough=rough)}} {unit}".replace("-", "−").strip()
