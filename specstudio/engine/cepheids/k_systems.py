"""K magnitudes in the SAAO (Carter) system, for which the surface-brightness relation holds.

Each system is tied to 2MASS by Ks = K + zero + slope (J-K), and so to SAAO by the difference of two such
lines. The coefficients are Carpenter's (2001, as updated for the 2MASS All-Sky Release) and, for BIRCAM,
those of Monson & Pierce (2011), which the field stars of their Table 2 bear out.
"""

import re
from typing import NamedTuple

import numpy as np

from specstudio.engine.arrays import Column, Floats
from specstudio.engine.table import DataTable


class System(NamedTuple):
    name: str
    spellings: str
    zero: float
    slope: float


SAAO = System("SAAO", "saao|carter|glass|kg", -0.024, 0.017)
SYSTEMS = (
    SAAO,
    System("BIRCAM", "bircam", -0.042, 0.008),
    System("2MASS", "2mass|ks", 0.0, 0.0),
    System("CIT", "k?cit|ctio", -0.019, 0.001),
    System("UKIRT", "ukirt", 0.003, 0.004),
    System("Bessell & Brett", "bessell|bb", -0.039, 0.001),
)
J_K_PER_V_K = 0.25
"""J-K over V-K. It is 0.26 for the intrinsic colours of Storm et al. (2011), and a little less with dust."""


def system_named(text: str) -> System | None:
    words = re.split(r"[\W_]+", text.lower())
    return next((each for each in SYSTEMS if any(re.fullmatch(each.spellings, word) for word in words)), None)


def stated_systems(series: DataTable) -> Column:
    """What each row says of its system: its `system`, or else its source, if that names one."""
    own = series["system"] if "system" in series else np.full(len(series), "")
    sources, which = np.unique(series["source"], return_inverse=True)
    named = np.array(
        [system.name if (system := system_named(each)) else "" for each in sources.tolist()], str
    )
    return np.where(own != "", own, named[which])


def to_saao(stated: Column) -> tuple[Floats, Floats]:
    """For each row, (a, b) such that K + a + b (V-K) is in the SAAO system. Zero for an unknown system."""
    texts, which = np.unique(stated, return_inverse=True)
    systems = [system_named(text) or SAAO for text in texts.tolist()]
    zero, slope = (np.array([(each.zero, each.slope) for each in systems]) - SAAO[2:])[which].T
    return zero, slope * J_K_PER_V_K


def describe_systems(stated: Column) -> str:
    """What was converted and what was assumed. Empty if all are SAAO magnitudes."""
    phrases = []
    for text, count in zip(*(each.tolist() for each in np.unique(stated, return_counts=True)), strict=True):
        if (system := system_named(text)) is None:
            which = f"are in a system that is not known here ({text[:30]})" if text else "name no system"
            phrases.append(f"{count:,} of the K magnitudes {which}, and were taken to be SAAO.")
        elif system is not SAAO:
            phrases.append(f"{count:,} of the K magnitudes were converted from {system.name} to SAAO.")
    return " ".join(phrases)
