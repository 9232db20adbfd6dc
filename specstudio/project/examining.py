"""All that loading needs from one file. It asks nothing of the project, so any worker can do it."""

from dataclasses import dataclass

import numpy as np

from specstudio.engine.spectra.resolution import Resolution
from specstudio.engine.table import DataTable
from specstudio.io.spectra import ReadOptions
from specstudio.project.catalogue import file_rows
from specstudio.project.codec import fingerprint
from specstudio.project.identity import roster_of
from specstudio.project.notices import Notice, notices_of
from specstudio.project.origins import Origin, checksum, companions, open_origin
from specstudio.project.quality import snr_of, with_snr
from specstudio.project.sources import first_id


@dataclass(frozen=True, eq=False)
class Examined:
    origin: Origin
    options: ReadOptions
    digest: str
    companions: tuple[str, ...]
    reading: int
    format: str
    assumptions: tuple[str, ...]
    coarsest: Resolution | None
    notices: tuple[Notice, ...]
    rows: DataTable
    roster: DataTable | None
    """Of a stack in a lasting project."""


def examine(wanted: tuple[Origin, ReadOptions], *, lasting: bool) -> Examined:
    """A project that is not `lasting` serves one call, so no flux is read for `snr` or for a roster."""
    origin, options = wanted
    file, digest = open_origin(origin, options), checksum(origin)
    coarsest = int(np.argmin(np.nan_to_num(file.summary["resolving_power"], nan=np.inf)))
    rows = file_rows(file, options, "")
    others = tuple(map(checksum, companions(origin, options)))
    return Examined(
        origin,
        options,
        digest,
        others,
        first_id(fingerprint(digest, options, *others)),
        file.format,
        file.assumptions,
        file.info(coarsest).resolution,
        notices_of(file, options),
        with_snr(rows, snr_of(file)) if lasting else rows,
        roster_of(file) if lasting and len(file) > 1 else None,
    )
