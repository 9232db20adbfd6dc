"""The spec files of SDSS, SEGUE and BOSS, up to SDSS-V."""

from specstudio.engine.spectra.spectrum import Frame, Medium
from specstudio.io.fits import FitsFile
from specstudio.io.spectra.contents import Contents, Evidence
from specstudio.io.spectra.observation import describe
from specstudio.io.spectra.options import AngleUnit, ReadOptions
from specstudio.io.spectra.readers.table import other_extensions, read_columns


def identify(file: FitsFile) -> bool:
    columns = file.hdus[1].column_numbers if len(file.hdus) > 1 else {}
    is_sdss = "SDSS" in file.header.text("TELESCOP").upper() or "AND_MASK" in columns
    return is_sdss and {"LOGLAM", "FLUX", "IVAR"} <= set(columns)


def read(file: FitsFile, options: ReadOptions) -> Contents:
    """Bad pixels have zero inverse variance. Most bits of AND_MASK are only warnings, so it is not used."""
    header = file.header
    contents = read_columns(file.hdus[1], options)
    contents.format, contents.evidence = "SDSS spec", Evidence.FORMAT
    contents.unused += other_extensions(file, file.hdus[1:2])
    describe(contents, header, options, AngleUnit.DEGREES)
    plate, night, fibre = header.text("PLATEID", "FIELDID"), header.text("MJD"), header.text("FIBERID")
    name = f"plate {plate}, MJD {night}, fibre {fibre}" if plate and fibre else contents.info.object
    contents.state(instrument="SDSS", object=name)
    contents.withhold("mjd", "Time left unknown: it combines several exposures.")
    contents.follow_convention("SDSS", Medium.VACUUM, Frame.HELIOCENTRIC, 2000)
    return contents
