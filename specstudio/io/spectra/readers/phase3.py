"""One-dimensional spectra in ESO's Science Data Products standard (Phase 3)."""

from dataclasses import replace

from specstudio.engine.spectra.spectrum import Medium
from specstudio.io.fits import FitsFile, Hdu
from specstudio.io.header import Header
from specstudio.io.spectra.contents import Contents, Evidence
from specstudio.io.spectra.instruments import find_instrument
from specstudio.io.spectra.observation import describe
from specstudio.io.spectra.options import ReadOptions
from specstudio.io.spectra.readers.table import other_extensions, read_columns


def identify(file: FitsFile) -> bool:
    if len(file.hdus) < 2 or not file.hdus[1].is_table:
        return False
    category, model = file.header.text("PRODCATG"), file.hdus[1].header.text("VOCLASS")
    return category.upper().startswith("SCIENCE.SPECTRUM") or model.upper().startswith("SPECTRUM")


def read(file: FitsFile, options: ReadOptions) -> Contents:
    hdu = file.hdus[1]
    flux, error = (_main_column(hdu, field) for field in ("fluxaxis.value", "fluxaxis.accuracy.staterror"))
    if flux is not None and error is not None and not options.flux_column and not options.error_column:
        options = replace(options, error_column=list(hdu.column_numbers)[error])
    contents = read_columns(hdu, options, flux)
    contents.format, contents.evidence = "ESO Phase 3", Evidence.FORMAT
    contents.unused += other_extensions(file, [hdu])
    number = (contents.used[0] or 0) + 1
    ucd = hdu.header.text(f"TUCD{number}").lower()
    comments = (
        " ".join([hdu.header.comment(f"TUCD{number}"), hdu.header.text(f"TCOMM{number}")]).lower().split()
    )
    in_air = "obs.atmos" in ucd or ("air" in comments and "vacuum" not in comments)
    is_default = ucd.startswith("em.wl") and not in_air and contents.info.medium is None
    if in_air:
        contents.state(medium=Medium.AIR)
    elif is_default and "vacuum" not in comments and _is_pipeline_product_in_air(file.header):
        contents.assume("ESO's pipeline writes air, though the UCD omits obs.atmos", medium=Medium.AIR)
    elif is_default:
        contents.state(medium=Medium.VACUUM)
        contents.vacuum_by_default = "vacuum" not in comments
    if ucd.startswith(("em.freq", "em.ener")):
        contents.unit = contents.unit or ucd
    describe(contents, hdu.header.over(file.header), options)
    return contents


def _main_column(hdu: Hdu, field: str) -> int | None:
    """Of several fluxes or errors, the default has the data model's own namespace, or else meta.main."""
    ranked = []
    for position, number in enumerate(hdu.column_numbers.values()):
        ucd, utype = (hdu.header.text(f"{key}{number}").lower() for key in ("TUCD", "TUTYP"))
        marks = (utype.startswith("spec"), "meta.main" in ucd)
        if utype.endswith(field) and any(marks):
            ranked.append((marks, -position))
    return -max(ranked)[1] if ranked else None


def _is_pipeline_product_in_air(header: Header) -> bool:
    """Teams that deliver their own products (EDP) may have converted them, and are taken at their word."""
    instrument, origin = find_instrument(header), header.text("P3ORIG")
    from_pipeline = origin == "IDP" or (origin != "EDP" and ("PRO CATG" in header or "DRS VERSION" in header))
    return instrument is not None and instrument.medium == Medium.AIR and from_pipeline
