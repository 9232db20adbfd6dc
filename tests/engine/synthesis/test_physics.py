import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from specstudio.engine.errors import InputError
from specstudio.engine.psm.results import StarFit
from specstudio.engine.spectra.resolution import Resolution
from specstudio.engine.spectra.spectrum import Spectrum, SpectrumInfo
from specstudio.engine.synthesis import for_a_star
from specstudio.engine.synthesis.abundances import abundance_table
from specstudio.engine.synthesis.atmospheres import AtmosphereGrid
from specstudio.engine.synthesis.composition import check_names, photosphere
from specstudio.engine.synthesis.coverage import Coverage
from specstudio.engine.synthesis.lines import hydrogen_lines, lines_for
from specstudio.engine.table import DataTable
from specstudio.io.synthesis.atmospheres import shipped_atmospheres
from specstudio.io.synthesis.line_lists import shipped_lines

AXES = [4000, 4500, 4750, 5500, 6000], [1.0, 2.0, 3.0, 4.5], [-2.0, -1.0, -0.3, 0.0]


def curved(teff, logg, feh):
    return np.full((3, 4), (teff / 5000) ** 2 + 0.1 * logg**2 * feh - 0.2 * feh**2)


def grid_of(without=()):
    nodes = [(t, g, m) for t in AXES[0] for g in AXES[1] for m in AXES[2]]
    return AtmosphereGrid.of("curved", {node: curved(*node) for node in nodes if node not in without})


@given(st.floats(4500, 5500), st.floats(2, 3), st.floats(-1, -0.3))
def test_interpolation_is_exact_for_parabolas_on_uneven_nodes(teff, logg, feh):
    np.testing.assert_allclose(np.log10(grid_of().at((teff, logg, feh))), curved(teff, logg, feh), atol=1e-6)


def test_a_missing_atmosphere_spoils_only_its_own_cells():
    grid = grid_of(without=[(6000, 1.0, 0.0)])
    assert np.log10(grid.at((5000, 1.5, -0.1))) == pytest.approx(curved(5000, 1.5, -0.1), abs=0.02)
    assert np.log10(grid.at((6000, 2.0, 0.0))) == pytest.approx(curved(6000, 2.0, 0.0))
    with pytest.raises(InputError, match="no atmospheres around Teff 5800"):
        grid.at((5800, 1.5, -0.1))
    with pytest.raises(InputError, match=r"log g is 4\.6, and the atmospheres span 1 to 4\.5"):
        grid.at((5000, 4.6, 0))


def test_the_shipped_sun_is_in_hydrostatic_equilibrium():
    mass, temperature, pressure, _ = shipped_atmospheres().at((5772, 4.44, 0)).T
    np.testing.assert_allclose(pressure[10:], 10**4.44 * mass[10:], rtol=0.02)
    assert temperature[0] < 4500 < 8000 < temperature[-1]


def test_hydrogen_matches_the_laboratory():
    """The tabulated values of H alpha to delta, and of Paschen alpha."""
    lines = hydrogen_lines()
    known = {6562.80: 0.710, 4861.33: -0.020, 4340.46: -0.447, 4101.73: -0.753, 18751.0: 1.181}
    for wave, loggf in known.items():
        line = lines.row(np.abs(lines["wave"] - wave).argmin())
        assert line["wave"] == pytest.approx(wave, rel=1e-5) and line["loggf"] == pytest.approx(
            loggf, abs=0.002
        )


def test_a_range_gets_distant_hydrogen_and_needs_its_list():
    lines = lines_for(shipped_lines(), ((6480, 6490),))
    assert lines["wave"][lines["species"] == "H 1"] == pytest.approx([6562.8], abs=0.1)
    assert np.all(np.diff(lines["wave"]) >= 0)
    with pytest.raises(InputError, match="does not cover all of 4100–4300 Å: it spans 4200–9200"):
        lines_for(shipped_lines(), ((4100, 4300),))


def test_labels_become_abundances():
    star = photosphere({"teff": 5000, "logg": 2, "fe_h": -1, "alpha": 0.4, "mg_fe": 0.1, "ba_h": -0.5}, 1.5)
    wanted = {"Fe": 6.50, "Ni": 5.22, "Ca": 5.74, "Mg": 6.70, "Ba": 1.68}
    assert {name: star.abundances[name] for name in wanted} == pytest.approx(wanted)
    assert (star.feh, star.vturb) == (-1, 1.5)
    with pytest.raises(InputError, match="relative to the Sun"):
        photosphere({"teff": 5000, "logg": 2, "mg_h": 7.53}, 1)


@pytest.mark.parametrize(
    ("names", "problem"),
    [
        ("teff logg age", "cannot vary 'age'"),
        ("teff logg mg_fe mg_h", "same thing"),
        ("teff feh", "need logg"),
    ],
)
def test_a_label_that_would_do_nothing_is_refused(names, problem):
    with pytest.raises(InputError, match=problem):
        check_names(names.split())


@pytest.mark.parametrize("resolution", [Resolution(20_000), Resolution(100_000), Resolution(fwhm=0.5)])
@pytest.mark.parametrize("own", [None, Resolution(300_000)])
def test_a_gaussian_line_is_degraded_to_its_closed_form(resolution, own):
    def line(wave, *widths):
        fwhm = np.linalg.norm([0.08, *widths])
        return 1 - 0.6 * 0.08 / fwhm * np.exp(-4 * np.log(2) * ((wave - 6005) / fwhm) ** 2)

    coverage, fine = Coverage(((6000, 6010),), resolution), np.arange(5990, 6020, 0.004)
    given = Spectrum(fine, line(fine, 0.02 if own else 0), None, SpectrumInfo(resolution=own))
    expected = line(coverage.wave, resolution.fwhm_at(np.array([6005.0]))[0])
    np.testing.assert_allclose(coverage.degraded(given), expected, atol=0.01 * (1 - expected.min()))
    np.testing.assert_allclose(resolution.fwhm_at(coverage.wave[1:]) / np.diff(coverage.wave), 3, rtol=1e-3)


def test_ranges_are_merged_and_checked():
    assert Coverage(((6200, 6300), (6000, 6100), (6050, 6150)), Resolution(5000)).ranges == (
        (6000, 6150),
        (6200, 6300),
    )
    for ranges, problem in {((610, 620),): "in Å", ((6000, 6001),): "Widen", (): "Give"}.items():
        with pytest.raises(InputError, match=problem):
            Coverage(ranges, Resolution(5000))


def test_a_star_gets_clean_wavelengths_that_it_covers():
    def chosen(wave, flux=1.0, power=50_000, teff=5800):
        return for_a_star.choose_wavelengths(
            Spectrum(wave, flux * np.ones(len(wave))), shipped_lines(), Resolution(power), teff
        )

    wave = np.arange(3800, 6900, 0.05)
    assert chosen(wave) == ((5160, 5280), (5680, 5720), (6130, 6270))
    assert chosen(wave, teff=4500) == ((5680, 5720), (6000, 6120), (6130, 6270))
    holed = chosen(wave, np.where(np.abs(wave - 6200) < 30, np.nan, 1))
    assert np.diff(holed).sum() == 300 and not any(blue < 6230 and red > 6170 for blue, red in holed)
    assert 580 <= np.diff(chosen(wave, power=5000)).sum() <= 600
    assert chosen(np.arange(8460, 8700, 0.1)) == ((8461, 8699),)
    with pytest.raises(InputError, match="Give a line list"):
        chosen(np.arange(15_100, 17_000, 0.2))


def test_label_ranges_stay_within_the_atmospheres():
    box = for_a_star.label_ranges(
        {"teff": 4800, "logg": 4.8, "feh": -2.4}, {"teff": 100}, shipped_atmospheres()
    )
    assert box == {"teff": (4500, 5100), "logg": (4.3, 5.0), "feh": (-2.5, -2.1), "vturb": (0.4, 2.0)}


def test_only_elements_with_a_clean_line_are_offered():
    rows = [
        (6000.00, "Ca 1", 0.5),
        (6010.00, "Mg 1", 0.3),
        (6010.03, "Fe 1", 0.6),
        (6020.00, "Ba 2", 0.4),
        (6030.00, "Ti 1", 0.005),
        (6040.00, "Ni 1", 0.3),
        (6040.20, "Fe 1", 0.6),
    ]
    lines = DataTable(
        dict(zip(("wave", "species", "depth"), map(np.array, zip(*rows, strict=True)), strict=True))
    )
    sharp = for_a_star.measurable_elements(lines, Resolution(100_000), 0.002)
    assert sharp["element"].tolist() == ["Ca", "Ni", "Ba"] and sharp["chosen"].tolist() == [True, True, False]
    assert for_a_star.measurable_elements(lines, Resolution(10_000), 0.002)["element"].tolist() == [
        "Ca",
        "Ba",
    ]
    assert not len(for_a_star.measurable_elements(lines, Resolution(100_000), 0.2))


def test_an_abundance_over_hydrogen_counts_its_covariance_with_iron():
    covariance = np.diag([100, 0.05, 0.04, 0.03, 0.5]) ** 2
    covariance[1, 2] = covariance[2, 1] = -0.001
    names, values = ("teff", "feh", "mg_fe", "ca_h", "eu_fe"), np.array([5000, -0.5, 0.3, -0.4, 0.1])
    table = abundance_table(StarFit(names, values, covariance, 1.0, 5, 1000))
    assert table["x_h"][1:4] == pytest.approx([-0.5, -0.2, -0.4])
    assert table["log_eps"][1:4] == pytest.approx([7.00, 7.40, 5.94])
    assert table["e_x_h"][1:4] == pytest.approx([0.05, 0.0021**0.5, 0.03])
    assert np.isnan(table["x_h"][4]) and table["upper_limit"][4] > 0.1
