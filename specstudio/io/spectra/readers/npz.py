"""NumPy's .npz archives: wavelengths, flux as [pixel] or [spectrum, pixel], and labels beside them."""

import io
import zipfile

import numpy as np

from specstudio.engine.errors import InputError
from specstudio.engine.spectra.resolution import Resolution
from specstudio.io.limits import MAX_UNPACKED_BYTES, check_limit
from specstudio.io.source import InputFile
from specstudio.io.spectra.columns import error_kind_of, facts_in_name, find_roles, listed, unit_of_column
from specstudio.io.spectra.contents import Contents, Evidence, Segment, held
from specstudio.io.spectra.observation import named_frame, named_medium
from specstudio.io.spectra.options import ReadOptions
from specstudio.io.tables.raw import RawTable


def identify(source: InputFile) -> bool:
    return source.start.startswith(b"PK\x03\x04") and b".npy" in source.start


def read(source: InputFile, options: ReadOptions) -> Contents:
    arrays = read_arrays(source)
    names = list(arrays)
    roles = find_roles(names, options)
    if roles.wave is None or roles.flux is None:
        raise InputError(f"It has no arrays called wave and flux. Choose them from: {listed(names)}.")
    wave, flux = arrays[names[roles.wave]], arrays[names[roles.flux]]
    if (
        wave.ndim != 1
        or wave.dtype.kind not in "iuf"
        or flux.ndim > 2
        or flux.shape[-1:] != wave.shape
        or not flux.size
    ):
        raise InputError(
            f"Its flux has the shape {flux.shape} and its wavelengths {wave.shape}. "
            "They must be [spectrum, pixel] and [pixel]."
        )
    error, mask = (None if n is None else held(arrays[names[n]]) for n in (roles.error, roles.mask))
    facts = {name.lower(): values.item() for name, values in arrays.items() if values.ndim == 0}
    unit = unit_of_column(names[roles.wave], str(facts.get("unit", "")))
    segment = Segment(
        wave.astype(float),
        held(flux),
        error,
        error_kind_of("" if roles.error is None else names[roles.error]),
        mask,
    )
    contents = Contents(
        "NumPy archive", [segment], unit, len(flux) if flux.ndim == 2 else 1, columns=names, used=roles.used
    )
    contents.evidence = Evidence.NAME
    contents.state(**facts_in_name(names, roles.wave))
    power, fwhm = facts.get("resolving_power"), facts.get("fwhm")
    contents.state(
        medium=named_medium(str(facts.get("medium"))),
        frame=named_frame(str(facts.get("frame"))),
        resolution=Resolution(power, fwhm) if power or fwhm else None,
        normalised=bool(facts["normalised"]) if "normalised" in facts else None,
    )
    used = {names[n] for n in (roles.wave, roles.flux, roles.error, roles.mask) if n is not None}
    contents.unused = [
        name for name, values in arrays.items() if name not in used and values.shape[-1:] == wave.shape
    ]
    labels = _labels({name: values for name, values in arrays.items() if name not in used}, contents.count)
    if labels.columns:
        contents.take_labels(labels)
    return contents


def read_arrays(source: InputFile) -> dict[str, np.ndarray]:
    arrays = {}
    with zipfile.ZipFile(io.BytesIO(source.whole())) as archive:
        check_limit(
            sum(member.file_size for member in archive.infolist()), MAX_UNPACKED_BYTES, "bytes unpacked"
        )
        for name in archive.namelist():
            with archive.open(name) as member:
                try:
                    arrays[name.removesuffix(".npy")] = np.lib.format.read_array(member, allow_pickle=False)
                except ValueError as error:
                    if "allow_pickle" not in str(error):
                        raise
                    raise InputError(
                        f"Its array {name} holds Python objects. Save it as numbers or text."
                    ) from error
    return arrays


def _labels(arrays: dict[str, np.ndarray], count: int) -> RawTable:
    """Arrays with a value for each spectrum, a structured array, or `labels` with its `label_names`."""
    table = RawTable([], [], [])
    label_names = arrays.pop("label_names", np.array([])).astype(str).tolist()
    for name, values in arrays.items():
        if values.shape[:1] != (count,):
            continue
        if values.dtype.names:
            columns = {field: values[field] for field in values.dtype.names}
        elif values.shape[1:] == (len(label_names),):
            columns = dict(zip(label_names, values.T, strict=True))
        else:
            columns = {"name" if name == "names" else name: values}
        for heading, column in columns.items():
            table.add(heading, column)
    return table
