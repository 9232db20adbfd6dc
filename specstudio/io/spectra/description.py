"""What was understood of a file, in words, for the import preview and the command line."""

import numpy as np

from specstudio.io.spectra.columns import listed
from specstudio.io.spectra.file import SpectrumFile

UNKNOWN = "unknown"


def describe_file(file: SpectrumFile) -> dict[str, str]:
    """Text by label. Facts that differ from spectrum to spectrum are left out for a stack."""
    info, (low, high) = file.info(), file.wave_range
    parts = f" in {file.n_segments} orders or arms" if file.n_segments > 1 else ""
    parts += f", over {file.n_grids} grids" if file.n_grids > 1 else ""
    facts = {
        "Format": file.format if info.instrument in file.format else f"{file.format}, {info.instrument}",
        "Spectra": f"{len(file):,}" if len(file) > 1 else "",
        "Object": info.object or UNKNOWN if len(file) == 1 else "",
        "Columns": ", ".join(file.used_columns.values()),
        "Not used": listed(file.unused),
        "Wavelengths": f"{low:.2f} to {high:.2f} Å"
        + (f" (from {file.unit})" if file.unit != "angstrom" else ""),
        "Pixels": f"{file.n_pixels:,}{parts}",
        "Errors": "in the file" if file.has_errors else "estimated",
        "Medium": str(info.medium or UNKNOWN),
        "Frame": str(info.frame or UNKNOWN),
        "Resolution": str(info.resolution or UNKNOWN),
        "Labels": ", ".join(file.labels.columns) if file.labels is not None and len(file) > 1 else "",
    }
    if len(file) == 1:
        facts["Time"] = UNKNOWN if info.mjd is None else _time(info.mjd)
        facts["Position"] = UNKNOWN if None in (info.ra, info.dec) else f"{info.ra:.5f}°, {info.dec:+.5f}°"
    if site := info.site:
        facts["Site"] = f"{site.longitude:.2f}° E, {site.latitude:.2f}° N, {site.height:.0f} m"
    return {label: text for label, text in facts.items() if text}


def _time(mjd: float) -> str:
    if not 0 < mjd < 1e6:
        return f"MJD {mjd:g}"
    moment = np.datetime64("1858-11-17") + np.timedelta64(round(mjd * 86_400), "s")
    return f"MJD {mjd:.5f} ({moment.astype('datetime64[D]')})"
