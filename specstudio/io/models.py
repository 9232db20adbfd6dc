"""Models as self-describing FITS files."""

import json
from pathlib import Path

import numpy as np

from specstudio import __version__
from specstudio.engine.arrays import Column
from specstudio.engine.errors import InputError
from specstudio.engine.psm.model import Method, ModelError, SpectralModel
from specstudio.engine.spectra.resolution import Resolution
from specstudio.engine.spectra.spectrum import Medium, SpectrumInfo
from specstudio.engine.terms import check_size
from specstudio.io.atomic import whole_file
from specstudio.io.fits import FitsFile
from specstudio.io.source import Source, reading

FORMAT_VERSION = 1
SUFFIXES = (".fits", ".fit", ".fts")
MAX_EXPONENT = 16
_DESCRIPTION = (
    "A polynomial spectral model (Rix, Ting, Conroy & Hogg 2016).",
    "z = (label - CENTRE) / SCALE, for each row of LABELS.",
    "term[t] = product over labels l of z[l] ** EXPONENTS[t, l].",
    "flux[p] = sum over t of term[t] * COEFFICIENTS[t, p], at WAVELENGTH[p].",
    "Indices are in C order. Pixels that the model does not cover are NaN.",
    "The flux error has covariance s * (ERR_MODES^T ERR_MODES + diag(ERR_VAR)),",
    "s = min((1 + |term ERR_SPREAD|^2) ** ERRGROW, ERRMAX).",
    "s * ERR_LABELS, if present, adds to the covariance of fitted z.",
    "TRAINING[spectrum, label] holds the labels of the training spectra.",
    "Other characters than ASCII in LABELS are escaped as in JSON.",
)


def check_model_path(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"Models are saved as FITS, so {path.name} must end in .fits.")


def is_model_file(path: Path) -> bool:
    try:
        with reading(path):
            source = Source(path)
            return source.is_fits and b"PSMVERS =" in source.start
    except InputError:
        return False


def write_model(path: Path, model: SpectralModel) -> None:
    from astropy.io import fits
    from astropy.table import Table

    check_model_path(path)
    info, error = model.info, model.error
    resolution = info.resolution
    numbers = {
        "MEANERR": (error.mean_abs, "mean |flux error|, held-out spectra"),
        "MEDERR": (error.median_abs, "median |flux error|, held-out spectra"),
        "ERRGROW": (error.growth, ""),
        "ERRMAX": (error.max_scale, ""),
        "SPEC_RES": (resolution.power if resolution else None, "resolving power"),
        "FWHM": (resolution.fwhm if resolution else None, "Angstrom"),
    }
    header = fits.Header()
    header["PSMVERS"] = FORMAT_VERSION, "version of this file format"
    header["CREATOR"] = f"specstudio {__version__}"
    header["METHOD"] = str(model.method)
    header["FLATTEN"] = model.flattened, "divide spectra by a pseudo-continuum first"
    if info.medium:
        header["AIRORVAC"] = str(info.medium)
    if info.normalised is not None:
        header["CONTNORM"] = info.normalised
    for keyword, (value, comment) in numbers.items():
        if value is not None and np.isfinite(value):
            # Written out in full, since astropy would round to 20 characters.
            header.append(fits.Card.fromstring(f"{keyword:8}= {float(value):.16E} / {comment}"))
    for line in _DESCRIPTION:
        header.add_comment(line)

    names, units = ([json.dumps(text)[1:-1] for text in texts] for texts in (model.labels, model.units))
    labels = Table([names, units, model.centre, model.scale], names=["NAME", "UNIT", "CENTRE", "SCALE"])
    images = {
        "WAVELENGTH": model.wave,
        "EXPONENTS": model.exponents.astype(np.int16),
        "COEFFICIENTS": model.coefficients,
        "TRAINING": model.training_labels,
        "ERR_LABELS": error.label_covariance,
        "WAVE_FWHM": np.array(resolution.table) if resolution and resolution.table else None,
        # Required parts come last, so that a file cut between two parts is noticed.
        "ERR_MODES": error.modes,
        "ERR_VAR": error.variance,
        "ERR_SPREAD": error.spread,
    }
    hdus = fits.HDUList([fits.PrimaryHDU(header=header), fits.BinTableHDU(labels, name="LABELS")])
    # A copy, because astropy swaps the bytes in place while another thread may be fitting.
    hdus.extend(
        fits.ImageHDU(data.astype(data.dtype.newbyteorder(">"), order="C"), name=name)
        for name, data in images.items()
        if data is not None
    )
    hdus["WAVELENGTH"].header["BUNIT"] = "Angstrom"
    with whole_file(path) as scratch:
        hdus.writeto(scratch)


def read_model(path: Path) -> SpectralModel:
    with reading(path):
        source = Source(path)
        file = FitsFile(source) if source.is_fits else None
        if file is None or (version := file.header.number("PSMVERS")) is None:
            raise InputError("It is not a model file. Models are made in the Model panel, or by 'psm build'.")
        if version > FORMAT_VERSION:
            raise InputError(f"It is a model of format {version:g}, which needs a newer specstudio.")
        if file.named("ERR_SPREAD") is None or file.hdus[-1].end > source.size:
            raise InputError("The file is cut short. Download or copy it again.")
        return _checked(_model(file))


def _model(file: FitsFile) -> SpectralModel:
    hdus, header = {hdu.name: hdu for hdu in file.hdus}, file.header
    check_size(*hdus["COEFFICIENTS"].axes[::-1])

    def image(name: str) -> Column:
        return hdus[name].array()

    def texts(column: str) -> tuple[str, ...]:
        return tuple(json.loads(b'"%b"' % text.rstrip()) for text in labels.column(column).tolist())

    def number(keyword: str) -> float:
        return float(header.string(keyword) or "nan")

    labels = hdus["LABELS"]
    table = tuple(map(tuple, image("WAVE_FWHM").tolist())) if "WAVE_FWHM" in hdus else ()
    resolution = header.number("SPEC_RES"), header.number("FWHM"), table
    return SpectralModel(
        labels=texts("NAME"),
        units=texts("UNIT"),
        centre=np.array(labels.column("CENTRE"), float),
        scale=np.array(labels.column("SCALE"), float),
        exponents=image("EXPONENTS").astype(int),
        coefficients=image("COEFFICIENTS"),
        wave=image("WAVELENGTH"),
        info=SpectrumInfo(
            medium=Medium(header.text("AIRORVAC")) if "AIRORVAC" in header else None,
            resolution=Resolution(*resolution) if any(resolution) else None,
            normalised=header.flag("CONTNORM"),
        ),
        method=Method(header.text("METHOD")),
        training_labels=image("TRAINING"),
        error=ModelError(
            modes=image("ERR_MODES"),
            variance=image("ERR_VAR"),
            spread=image("ERR_SPREAD"),
            growth=number("ERRGROW"),
            max_scale=number("ERRMAX"),
            mean_abs=number("MEANERR"),
            median_abs=number("MEDERR"),
            label_covariance=image("ERR_LABELS") if "ERR_LABELS" in hdus else None,
        ),
        flattened=bool(header.flag("FLATTEN")),
    )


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
        and model.training_labels.shape[1:] == (n_labels,)
        and (error.label_covariance is None or error.label_covariance.shape == (n_labels, n_labels))
        and all(np.isfinite(values).all() for values in numbers)
        and np.isfinite(model.coefficients.sum(axis=0)[model.covered]).all()
        and model.covered.any()
        and model.exponents.min() >= 0
        and model.exponents.max() <= MAX_EXPONENT
        and not model.exponents[0].any()
        and min(model.scale.min(), np.diff(model.wave, prepend=0).min()) > 0
    )
    if not sound:
        raise InputError("The model's parts do not agree with each other. Build it again.")
    return model
