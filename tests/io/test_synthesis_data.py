"""Users' line lists and atmospheres, in the layouts of their sources."""

import gzip

import numpy as np
import pytest
from astropy.table import Table

from specstudio.engine.errors import InputError
from specstudio.io.synthesis.atmospheres import read_atmospheres
from specstudio.io.synthesis.line_lists import read_lines

IRON = {
    "wave": 6151.617,
    "excitation": 2.176,
    "loggf": -3.295,
    "radiative": 8.29,
    "stark": -6.16,
    "waals": 277.263,
}
LEVELS = "'  LS        3d7.(4P).4s a5P'\n'  LS   3d7.(4F).4p y5D*'\n'_  Kurucz Fe I 2014   1 wl:K14   Fe  '\n"
VALD = {
    "stellar, short": (
        " 6150.0, 6160.0, 1, 900, 1.0 Wavelength region, lines selected, lines processed, Vmicro\n"
        "                                    Damping parameters   Lande  Central\n"
        "Spec Ion   WL_air(A)  Excit(eV) Vmic log gf*  Rad.   Stark  Waals  factor  depth  Reference\n"
        "'Fe 1',   6151.6170,  2.1760, 1.0, -3.295, 8.290,-6.160,277.263, 1.840, 0.5, '  1 wl:K14 Fe'\n"
        "'castelli_ap00k2_T05750G45.krz',\n'H :  0.92','He: -1.11',\n"
    ),
    "all, short, vacuum nm": (
        "                                    Damping parameters   Lande\n"
        "Elm Ion   WL_vac(nm) Excit(eV) log gf*   Rad.  Stark    Waals  factor   References\n"
        "'Fe 1',   615.33193,  2.1760, -3.295, 8.290,-6.160,277.263, 1.840,'  1 wl:K14 Fe'\n"
        "'Fe 5',   615.40000, 30.0000, -1.000, 0.000, 0.000,  0.000, 1.000,'  1 wl:K14 Fe'\n"
    ),
    "all, long, wavenumbers": (
        "                                    Lande factors      Damping parameters\n"
        "Elm Ion  WL_air(A)  log gf* E_low(cm^-1) J lo E_up(cm^-1) J up lower upper mean Rad. Stark Waals\n"
        f"'Fe 1',  6151.6170, -3.295, 17550.6, 3.0, 33801.6, 2.0, 1.67, 1.50, 1.84, 8.290,-6.160,277.263,"
        f"\n{LEVELS}"
    ),
}


@pytest.mark.parametrize("kind", VALD)
def test_every_kind_of_vald_extract_gives_the_same_line(tmp_path, kind):
    (tmp_path / "lines").write_text(
        VALD[kind] + "* oscillator strengths were scaled by the solar isotopic ratios.\n"
    )
    lines = read_lines(tmp_path / "lines")
    assert lines["species"].tolist() == ["Fe 1"]
    assert lines.without("species").row(0) == pytest.approx(IRON, abs=1e-3)


def test_unscaled_isotopes_and_other_files_are_refused(tmp_path):
    unscaled = (
        VALD["stellar, short"] + "* oscillator strengths were NOT scaled by the solar isotopic ratios.\n"
    )
    for text, problem in {unscaled: "isotopic scaling", "6151.6 26.0 2.18 -3.3\n": "neither"}.items():
        (tmp_path / "lines").write_text(text)
        with pytest.raises(InputError, match=problem):
            read_lines(tmp_path / "lines")


@pytest.mark.parametrize("source", ["VizieR", "iSpec"])
def test_gaia_eso_isotopes_get_their_natural_shares(tmp_path, source):
    numbers = [
        [6151.617, 6141.713],
        [2.176, 0.704],
        [-3.295, -0.032],
        [8.29, 8.2],
        [-6.16, -5.46],
        [277.263, 0],
    ]
    if source == "VizieR":
        names = ["lambda", "Elow", "loggf", "Rad-damp", "Sta-damp", "Vdw-damp", "Isotope", "Element", "Ion"]
        Table([*numbers, [0, 137], ["Fe", "Ba"], [1, 2]], names=names).write(tmp_path / "list", format="fits")
    else:
        names = [
            "wave_A",
            "lower_state_eV",
            "loggf",
            "rad",
            "stark",
            "waals",
            "spectrum_synthe_isotope",
            "element",
        ]
        Table([*numbers, [0, 137], ["Fe 1", "Ba 2"]], names=names).write(
            tmp_path / "list", format="ascii.tab"
        )
    lines = read_lines(tmp_path / "list")
    assert lines["species"].tolist() == ["Fe 1", "Ba 2"] and lines.without("species").row(0) == pytest.approx(
        IRON
    )
    assert lines["loggf"][1] == pytest.approx(-0.032 - 0.950, abs=1e-3)


def marcs(teff, feh):
    return f"""p{teff}_g+4.5_m0.0_t01_st_z{feh:+.2f}
  {teff}.      Teff [K].         Last iteration; yyyymmdd=20080508
  6.3157E+10 Flux [erg/cm2/s]
  3.1623E+04 Surface gravity [cm/s2]
  1.0        Microturbulence parameter [km/s]
 {feh:+.2f} +0.00 Metallicity [Fe/H] and [alpha/Fe]
   2 Number of depth points
Model structure
 k lgTauR  lgTau5    Depth     T        Pe          Pg         Prad       Pturb
  1 -5.00 -4.9174 -6.931E+07  {0.7 * teff:.1f}  2.0000E-02  2.6699E+02  1.4884E+00  0.0000E+00
  2  0.00  0.0100-1.0000E+00  {1.1 * teff:.1f}  6.0000E+01  1.2000E+05  4.0000E+00  0.0000E+00
 k lgTauR    KappaRoss   Density   Mu      Vconv   Fconv/F      RHOX
  1 -5.00  1.0979E-03  1.0000E-09 1.257  0.000E+00 0.00000  8.500000E-03
  2  0.00  8.0000E-01  2.9000E-07 1.255  0.000E+00 0.00000  3.800000E+00
Assorted logarithmic partial pressures
"""


def test_a_folder_of_marcs_models_is_a_grid(tmp_path):
    for teff in (5000, 6000):
        for feh in (-0.5, 0.0):
            (tmp_path / f"{teff}{feh}.mod.gz").write_bytes(gzip.compress(marcs(teff, feh).encode()))
    (tmp_path / "README").write_text("Downloaded in May.")
    grid = read_atmospheres(tmp_path)
    np.testing.assert_allclose(grid.at((5000, 4.5, -0.5))[1], [3.8, 5500, 1.2e5, 7.9014e13], rtol=1e-4)
    assert grid.at((5500, 4.5, -0.2))[0, 1] == pytest.approx(0.7 * 5500, rel=0.005)
    (tmp_path / "other mass.mod").write_text(marcs(5000, 0.0))
    with pytest.raises(InputError, match=r"the same Teff, log g and \[Fe/H\] as 50000"):
        read_atmospheres(tmp_path)


def test_a_file_of_many_atlas_models_is_a_grid(tmp_path):
    (tmp_path / "am05k2.dat").write_text(
        "".join(
            f"TEFF   {teff}.  GRAVITY 2.50000 LTE\nTITLE  [-0.5] VTURB=2\n"
            "ABUNDANCE SCALE   0.31623 ABUNDANCE CHANGE 1 0.92140 2 0.07830\n"
            "READ DECK6  2 RHOX,T,P,XNE,ABROSS,ACCRAD,VTURB\n"
            f" 1.75437086E-02   {teff - 1000}.0 1.754E+00 1.300E+04 7.601E-06 1.708E-04 2.000E+05\n"
            f" 2.26928500E+01   {teff + 1000}.0 7.100E+03 5.000E+12 7.601E-02-1.708E-04 2.000E+05\n"
            "PRADK 1.4800E+00\nBEGIN                    ITERATION  15 COMPLETED\n"
            for teff in (4500, 4750)
        )
    )
    grid = read_atmospheres(tmp_path / "am05k2.dat")
    np.testing.assert_allclose(grid.at((4750, 2.5, -0.5))[1], [22.69285, 5750, 7100, 5e12], rtol=1e-5)
