"""What the astronomer knows of a Cepheid beforehand."""

from dataclasses import dataclass
from typing import Annotated

from specstudio.engine.settings import About, Settings


@dataclass(frozen=True)
class StarSettings(Settings):
    period: Annotated[
        float | None,
        About(
            "Period",
            "The pulsation period at the epoch. Without one, it is found from the observations.",
            "d",
            0.05,
            1000,
            unset="from data",
        ),
    ] = None
    epoch: Annotated[
        float | None,
        About(
            "Epoch",
            "The date of phase zero. Without one, a maximum of the V curve is used.",
            "MJD",
            -50_000,
            100_000,
            unset="from V",
        ),
    ] = None
    ebv: Annotated[
        float | None,
        About(
            "E(B-V)", "The reddening. 0.01 mag more raises Teff by some 35 K.", "mag", -0.1, 5, unset="needed"
        ),
    ] = None
    feh: Annotated[
        float | None,
        About("[Fe/H]", "A label, which also picks the bolometric corrections.", "dex", -3, 1, unset="solar"),
    ] = None
    ra: Annotated[
        float | None,
        About(
            "RA", "For the barycentric correction, where a file has none.", "deg", 0, 360, unset="from files"
        ),
    ] = None
    dec: Annotated[
        float | None,
        About(
            "Dec",
            "For the barycentric correction, where a file has none.",
            "deg",
            -90,
            90,
            unset="from files",
        ),
    ] = None
    e_ebv: Annotated[
        float,
        About(
            "Error of E(B-V)",
            "It rules the error of Teff. Lemasle et al. adopt 0.03 for Galactic Cepheids.",
            "mag",
            0,
            1,
            advanced=True,
        ),
    ] = 0.03
    period_change: Annotated[
        float, About("Period change", "A steady change of the period.", "s/yr", -1e5, 1e5, advanced=True)
    ] = 0.0
    follow_wander: Annotated[
        bool,
        About(
            "Follow period changes",
            "Line up the published series by a smooth fit to their O-C before fitting curves to them. "
            "Off, they are folded at exactly the period given.",
            advanced=True,
        ),
    ] = True
    velocity_template: Annotated[
        bool,
        About(
            "Steady velocities by a template",
            "Where the velocities are few or noisy, lean on the curves of other Cepheids of 10 to 39 d.",
            advanced=True,
        ),
    ] = True
    check_period: Annotated[
        bool,
        About(
            "Check the period",
            "Refine a rough period, and refuse an alias or a multiple. Off, it is taken as it is given.",
            advanced=True,
        ),
    ] = True
