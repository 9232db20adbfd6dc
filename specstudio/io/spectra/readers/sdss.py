"""The spec files of SDSS, SEGUE and BOSS."""

from dataclasses import replace

from specstudio.engine.spectra.spectrum import Frame, Medium
from specstudio.io.fits import FitsFile
from specstudio.io.spectra.contents import Contents
from specstudio.io.spectra.observation import describe
from specstudio.io.spectra.options import ReadOptions
from specstudio.io.spectra.readers.table import read_columns


def identify(file: FitsFile) -> bool:
    columns = file.hdus[1].column_numbers if len(file.hdus) > 1 else {}
    is_sdss = "SDSS" in file.header.text("TELESCOP").upper() or "AND_MASK" in columns
    return is_sdss and {"LOGLAM", "FLUX", "IVAR"} <= set(columns)


def read(file: FitsFile, options: ReadOptions) -> Contents:
    """Bad pixels have zero inverse variance. Most bits of AND_MASK are only warnings, so it is not used."""
    header = file.header
    contents = read_columns(file.hdus[1], options)
    contents.format = "SDSS spec"
    describe(contents, header)
    plate, night, fibre = header.text("PLATEID", "FIELDID"), header.text("MJD"), header.text("FIBERID")
    name = f"plate {plate}, MJD {night}, fibre {fibre}" if plate and fibre else contents.info.object
    contents.info = replace(contents.info, instrument="SDSS", object=name, mjd=None)
    contents.assumptions["mjd"] = "Time left unknown: it combines several exposures."
    contents.follow_convention("SDSS", Medium.VACUUM, Frame.HELIOCENTRIC, 2000)
    return contents
