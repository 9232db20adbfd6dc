"""A model's record, which a project stores as it is, and a FITS file as cards, tables and images.

The names in a record are the file format. The engine's classes are not, and are free to change.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from specstudio import __version__
from specstudio.engine.arrays import Column
from specstudio.engine.errors import InputError
from specstudio.engine.psm.model import Method, ModelError, SpectralModel
from specstudio.engine.psm.training_stars import find_stars, star_table
from specstudio.engine.psm.trial import Trial
from specstudio.engine.spectra.resolution import Resolution
from specstudio.engine.spectra.spectrum import Medium, SpectrumInfo
from specstudio.engine.table import DataTable, is_text
from specstudio.engine.terms import check_size
from specstudio.io.atomic import whole_file
from specstudio.io.fits import FitsFile
from specstudio.io.source import InputFile, reading

Record = dict[str, Any]

FORMAT_VERSION = 2
SUFFIXES = (".fits", ".fit", ".fts")
MAX_EXPONENT = 16
_NUMBERS = ("SPEC_RES", "FWHM", "MEANERR", "MEDERR", "ERRGROW", "ERRMAX", "ERRTAIL")
_DESCRIPTION = (
    "A polynomial spectral model (Rix, Ting, Conroy & Hogg 2016).",
    "z = (label - CENTRE) / SCALE, for each row of LABELS.",
    "term[t] = product over labels l of z[l] ** EXPONENTS[t, l].",
    "flux[p] = sum over t of term[t] * COEFFICIENTS[t, p], at WAVELENGTH[p].",
    "Indices are in C order. Pixels that the model does not cover are NaN.",
    "FLATTEN: spectra are divided by a pseudo-continuum first.",
    "SPEC_RES is the resolving power, or FWHM the resolution in Angstrom.",
    "MEANERR, MEDERR: mean and median |flux error| of held-out stars.",
    "The flux error has covariance s * (ERR_MODES^T ERR_MODES + diag(ERR_VAR)),",
    "s = min((1 + |term ERR_SPREAD|^2) ** ERRGROW, ERRMAX).",
    "s * ERR_LABELS, if present, adds to the covariance of fitted z.",
    "TRAINING[spectrum, label] holds the labels of the training spectra.",
    "STARS has the number and name of the star of each.",
    "TRIAL lists observed stars, each fitted while it was held out: the",
    "reference stars if CALIBRAT, or else the training stars. TRIAL_LABELS is",
    "[known, fitted, statistical error, formal error, before calibration].",
    "Other characters than ASCII in tables are escaped as in JSON.",
)


def check_model_path(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"Models are saved as FITS, so {path.name} must end in .fits.")


def is_model_file(path: Path) -> bool:
    try:
        with reading(path):
            source = InputFile(path)
            return source.is_fits and b"PSMVERS =" in source.start
    except InputError:
        return False


def model_record(model: SpectralModel) -> Record:
    """A dict of columns is a table, an array is an image, and the rest are header cards."""
    info, error, resolution = model.info, model.error, model.info.resolution
    record = {
        "METHOD": str(model.method),
        "FLATTEN": model.flattened,
        "AIRORVAC": info.medium and str(info.medium),
        "CONTNORM": info.normalised,
        "SPEC_RES": resolution and resolution.power,
        "FWHM": resolution and resolution.fwhm,
        "MEANERR": error.mean_abs,
        "MEDERR": error.median_abs,
        "ERRGROW": error.growth,
        "ERRMAX": error.max_scale,
        "ERRTAIL": error.tail,
        "CALIBRAT": model.is_calibrated,
        "LABELS": {
            "NAME": np.array(model.labels),
            "UNIT": np.array(model.units),
            "CENTRE": model.centre,
            "SCALE": model.scale,
        },
        "WAVELENGTH": model.wave,
        "EXPONENTS": model.exponents.astype(np.int16),
        "COEFFICIENTS": model.coefficients,
        "TRAINING": model.training_labels,
        "STARS": {name.upper(): cells for name, cells in model.training_stars.columns.items()},
        **(_trial_record(model.trial) if model.trial else {}),
        "ERR_LABELS": error.label_covariance,
        "WAVE_FWHM": np.array(resolution.table) if resolution and resolution.table else None,
        # Required parts come last, so that a file cut between two parts is noticed.
        "ERR_MODES": error.modes,
        "ERR_VAR": error.variance,
        "ERR_SPREAD": error.spread,
    }
    return {name: part for name, part in record.items() if part is not None}


def model_from(record: Mapping[str, Any]) -> SpectralModel:
    labels, training = record["LABELS"], record["TRAINING"]
    names = labels["NAME"].tolist()
    table = tuple(map(tuple, record["WAVE_FWHM"].tolist())) if "WAVE_FWHM" in record else ()
    resolution = record.get("SPEC_RES"), record.get("FWHM"), table
    known = DataTable(dict(zip(names, training.T, strict=True)))
    stars = DataTable({name.lower(): cells for name, cells in record.get("STARS", {}).items()})
    return SpectralModel(
        labels=tuple(names),
        units=tuple(labels["UNIT"].tolist()),
        centre=labels["CENTRE"],
        scale=labels["SCALE"],
        exponents=record["EXPONENTS"].astype(int),
        coefficients=record["COEFFICIENTS"],
        wave=record["WAVELENGTH"],
        info=SpectrumInfo(
            medium=Medium(record["AIRORVAC"]) if "AIRORVAC" in record else None,
            resolution=Resolution(*resolution) if any(resolution) else None,
            normalised=record.get("CONTNORM"),
        ),
        method=Method(record["METHOD"]),
        training_labels=training,
        training_stars=stars or star_table(find_stars(known, names), known),
        error=ModelError(
            modes=record["ERR_MODES"],
            variance=record["ERR_VAR"],
            spread=record["ERR_SPREAD"],
            growth=record["ERRGROW"],
            max_scale=record["ERRMAX"],
            mean_abs=record.get("MEANERR", np.nan),
            median_abs=record.get("MEDERR", np.nan),
            label_covariance=record.get("ERR_LABELS"),
            tail=record.get("ERRTAIL", ModelError.tail),
        ),
        flattened=bool(record.get("FLATTEN")),
        trial=_trial_from(record["TRIAL"], record["TRIAL_LABELS"]) if "TRIAL" in record else None,
        is_calibrated=bool(record.get("CALIBRAT")),
    )


def _trial_record(trial: Trial) -> Record:
    before = [] if trial.uncalibrated is None else [trial.uncalibrated]
    stars = {"NAME": trial.names, "MISFIT": trial.misfit, "BROADENING": trial.broadening}
    return {
        "TRIAL": stars | {"DOUBTFUL": trial.left_out.astype(np.int16)},
        "TRIAL_LABELS": np.array([trial.known, trial.fitted, trial.statistical, trial.formal, *before]),
    }


def _trial_from(stars: Mapping[str, Column], labels: Column) -> Trial:
    known, fitted, statistical, formal, *before = labels
    numbers = stars["MISFIT"], stars["BROADENING"], stars["DOUBTFUL"] > 0
    return Trial(stars["NAME"], known, fitted, statistical, formal, *numbers, *before)


def write_model(path: Path, model: SpectralModel) -> None:
    from astropy.io import fits
    from astropy.table import Table

    check_model_path(path)
    hdus = fits.HDUList([fits.PrimaryHDU()])
    header = hdus[0].header
    header["PSMVERS"] = FORMAT_VERSION, "version of this file format"
    header["CREATOR"] = f"specstudio {__version__}"
    for name, part in model_record(model).items():
        if isinstance(part, dict):
            columns = {key: _escaped(cells) if is_text(cells) else cells for key, cells in part.items()}
            hdus.append(fits.BinTableHDU(Table(columns), name=name))
        elif isinstance(part, np.ndarray):
            # A copy, because astropy swaps the bytes in place while another thread may be fitting.
            hdus.append(fits.ImageHDU(part.astype(part.dtype.newbyteorder(">"), order="C"), name=name))
        elif isinstance(part, str | bool):
            header[name] = part
        elif np.isfinite(part):
            # Written out in full, since astropy would round to 20 characters.
            header.append(fits.Card.fromstring(f"{name:8}= {float(part):.16E}"))
    for line in _DESCRIPTION:
        header.add_comment(line)
    hdus["WAVELENGTH"].header["BUNIT"] = "Angstrom"
    with whole_file(path) as scratch:
        hdus.writeto(scratch)


def _escaped(texts: Column) -> list[str]:
    return [json.dumps(text)[1:-1] for text in texts.tolist()]


def read_model(path: Path) -> SpectralModel:
    with reading(path):
        source = InputFile(path)
        file = FitsFile(source) if source.is_fits else None
        if file is None or (version := file.header.number("PSMVERS")) is None:
            raise InputError("It is not a model file. Models are made in the Model panel, or by 'psm build'.")
        if version > FORMAT_VERSION:
            raise InputError(f"It is a model of format {version:g}, which needs a newer specstudio.")
        if file.named("ERR_SPREAD") is None or file.hdus[-1].end > source.size:
            raise InputError("The file is cut short. Download or copy it again.")
        return _checked(model_from(_record_in(file)))


def _record_in(file: FitsFile) -> Record:
    header, hdus = file.header, {hdu.name: hdu for hdu in file.hdus[1:]}
    check_size(*hdus["COEFFICIENTS"].axes[::-1])
    record: Record = {name: header.text(name) for name in ("METHOD", "AIRORVAC") if name in header}
    record |= {name: header.flag(name) for name in ("FLATTEN", "CONTNORM", "CALIBRAT")}
    record |= {name: float(header.string(name)) for name in _NUMBERS if name in header}
    for name, hdu in hdus.items():
        record[name] = (
            {key: _cells(hdu.column(key)) for key in hdu.column_numbers} if hdu.is_table else hdu.array()
        )
    return record


def _cells(stored: Column) -> Column:
    if stored.dtype.kind != "S":
        return stored.astype(stored.dtype.newbyteorder("="))
    return np.array([json.loads(b'"%b"' % text.rstrip()) for text in stored.tolist()])


def _checked(model: SpectralModel) -> SpectralModel:
    (n_terms, n_pixels), n_labels, error = model.coefficients.shape, len(model.labels), model.error
    numbers = (
        model.centre,
        model.scale,
        model.wave,
        model.training_labels,
        error.modes,
        error.variance,
        error.spread,
        (error.growth, error.max_scale),
    )
    sound = (
        model.exponents.shape == (n_terms, n_labels)
        and model.wave.shape == error.variance.shape == error.modes.shape[1:] == (n_pixels,)
        and error.spread.shape == (n_terms, n_terms)
        and model.training_labels.shape == (len(model.training_stars), n_labels)
        and (error.label_covariance is None or error.label_covariance.shape == (n_labels, n_labels))
        and all(np.isfinite(values).all() for values in numbers)
        and np.isfinite(model.coefficients.sum(axis=0)[model.covered]).all()
        and (model.trial is None or model.trial.known.shape == (len(model.trial.names), n_labels))
        and model.covered.any()
        and model.exponents.min() >= 0
        and model.exponents.max() <= MAX_EXPONENT
        and not model.exponents[0].any()
        and min(model.scale.min(), np.diff(model.wave, prepend=0).min()) > 0
    )
    if not sound:
        raise InputError("The model's parts do not agree with each other. Build it again.")
    return model
