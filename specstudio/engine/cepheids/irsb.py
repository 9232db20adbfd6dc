"""The infrared surface-brightness method: distance, radius, and Teff and log g over the cycle.

V and K give the angular diameter theta (see `physics`), and the velocities give the change in radius,
dR = -p * integral of (v - mean v) dt. The line theta = 9.3009 (R0 + dR) / d then gives the mean radius R0
and the distance d (Lemasle et al. 2020, section 2.1, after Storm et al. 2011).
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from specstudio.engine.arrays import Bools, Floats, Ints
from specstudio.engine.cepheids import physics
from specstudio.engine.cepheids.curves import HARMONICS, PHASE_GRID, PeriodicCurve, fourier_basis, turned
from specstudio.engine.cepheids.ephemeris import YEAR
from specstudio.engine.cepheids.folding import FoldedStar
from specstudio.engine.errors import InputError
from specstudio.engine.flags import Flag
from specstudio.engine.settings import About, Settings
from specstudio.engine.table import DataTable

FEWEST_FITTED = 5
"""One more than the line and the two shifts take."""
PHASE_BLOCKS = 12
"""Of the bootstrap. The misfit is shared over about a twelfth of a cycle."""
USUAL_SHIFT = 0.005
"""The prior width of the phase shift between photometry and velocities."""
LEAST_SLIP, SLIP_A_YEAR = 0.001, 0.002
"""That of the K magnitudes' own shift: at least, and for each year between them and the other series."""
SHIFT_STEPS = 6
WIDE_GAP, UNCERTAIN_DISTANCE = 0.25, 0.15
"""A quarter of a cycle can hide an extreme of a curve; 15% is worse than the period alone gives."""
BRIGHTNESS_STEP = 0.02
"""Magnitudes, for the derivative of Teff: about the size of the errors that it carries."""


class IrsbFlag(Flag):
    PHASE_GAP = "phase_gap", "The velocity or V curve crosses a gap of over a quarter of a cycle."
    UNCERTAIN = "uncertain_distance", "The data leave the distance uncertain by more than 15%."
    SHIFT_AT_LIMIT = "shift_at_limit", "A phase shift between the series is at its limit."
    OFF_TABLE = "teff_off_table", "Teff leaves the table of bolometric corrections. Check E(B-V)."


@dataclass(frozen=True)
class IrsbSettings(Settings):
    p_factor: Annotated[
        float | None,
        About(
            "p-factor",
            "Pulsation velocity over observed velocity. Automatic is 1.550 − 0.186 log P. "
            "It scales distance and radius, and barely moves Teff.",
            low=0.8,
            high=2,
        ),
    ] = None
    mass: Annotated[float, About("Mass", "Sets log g.", "M☉", 0.1, 30)] = 6.0
    shock_weight: Annotated[
        float,
        About(
            "Weight of shock phases",
            "Shocks disturb the atmosphere before maximum light. 0 leaves those phases out of the fit, "
            "as Storm et al. do, and 1 treats them like the rest.",
            low=0,
            high=1,
            advanced=True,
        ),
    ] = 0.5
    shock_from: Annotated[
        float,
        About("Shock phases from", "They run from this phase to maximum light.", "", 0.5, 1, advanced=True),
    ] = 0.8
    max_shift: Annotated[
        float,
        About(
            "Largest phase shift",
            "How far the velocities, and the K magnitudes, may be moved against V. Zero allows no shift.",
            low=0,
            high=0.2,
            advanced=True,
        ),
    ] = 0.08
    bootstrap: Annotated[
        int, About("Bootstrap draws", "Resamplings behind each uncertainty.", "", 20, 10_000, advanced=True)
    ] = 300


@dataclass(frozen=True, eq=False)
class IrsbResult:
    """Distance in pc and mean radius in solar radii. Uncertainties are statistical, at fixed E(B-V) and p.

    `curves` has phase, and radius, diameter, teff and logg with their errors. The `point_` arrays have
    an entry for each K observation.
    """

    distance: float
    e_distance: float
    radius: float
    e_radius: float
    phase_shift: float
    e_phase_shift: float
    p_factor: float
    curves: DataTable
    point_phase: Floats
    """With the K magnitudes' own shift."""
    point_diameter: Floats
    point_radius_change: Floats
    """Radius less its mean, from the velocities."""
    point_fitted: Bools
    point_shocked: Bools
    flags: tuple[IrsbFlag, ...]

    def summary(self) -> dict[str, float]:
        teff = self.curves["teff"]
        return {
            "distance_pc": self.distance,
            "e_distance_pc": self.e_distance,
            "radius_rsun": self.radius,
            "e_radius_rsun": self.e_radius,
            "teff_min": float(teff.min()),
            "teff_max": float(teff.max()),
            "teff_mean": float(teff.mean()),
            "e_teff": float(self.curves["e_teff"].mean()),
            "p_factor": self.p_factor,
            "phase_shift": self.phase_shift,
            "e_phase_shift": self.e_phase_shift,
        }


def describe_irsb(summary: dict[str, float]) -> str:
    return (
        "Distance {distance_pc:,.0f} ± {e_distance_pc:,.0f} pc\n"
        "Mean radius {radius_rsun:.1f} ± {e_radius_rsun:.1f} R☉\n"
        "Teff {teff_min:.0f}–{teff_max:.0f} ± {e_teff:.0f} K\n"
        "Mean Teff {teff_mean:.0f} K\n"
        "p-factor {p_factor:.3f}\n"
        "Phase shift {phase_shift:+.3f} ± {e_phase_shift:.3f}\n"
        "Errors leave out those of E(B-V) and the p-factor."
    ).format(**summary)


def solve_irsb(
    star: FoldedStar, ebv: float, feh: float, table: physics.BolometricTable, settings: IrsbSettings
) -> IrsbResult:
    """Fit angular diameter against the change in radius with the least-squares bisector."""
    velocity, light, _ = (star.curve(quantity, "IRSB") for quantity in ("rv", "V", "K"))
    period = star.ephemeris.period
    p_factor = settings.p_factor or physics.projection_factor(period)
    to_radius = -p_factor * period * physics.SOLAR_RADII_PER_KMS_DAY
    rows = np.flatnonzero(star.rows("K"))
    phase, k = star.phase[rows], star.series.numbers("value")[rows] - star.offset[rows]
    shocked = (phase - light.phase_of_minimum()) % 1 >= settings.shock_from
    weight = star.used[rows] * np.where(shocked, settings.shock_weight, 1) / star.sigma[rows] ** 2
    fitted = weight > 0
    if fitted.sum() < FEWEST_FITTED:
        raise InputError(
            f"IRSB needs at least {FEWEST_FITTED} K magnitudes outside the shock phases, "
            f"and there are {fitted.sum()}."
        )

    # Draw 0 is the data as they are. The others resample K and redraw the V and velocity curves.
    rng = np.random.default_rng(0)
    lights, integrals = (_draws(curve, settings.bootstrap, rng) for curve in (light, velocity.integral()))
    basis = fourier_basis(phase[fitted])
    weights = _resampled(phase[fitted], settings.bootstrap, rng) * weight[fitted]
    weights /= weights.sum(axis=1, keepdims=True)
    widths = np.array([LEAST_SLIP + SLIP_A_YEAR * _years_alone(star, rows[fitted]), USUAL_SHIFT])
    expected = widths * np.vstack([np.zeros(2), rng.standard_normal((settings.bootstrap, 2))])
    slips, shifts = _best_shifts(
        lights, integrals, basis, k[fitted], weights, expected, widths, settings.max_shift
    ).T
    diameters = physics.angular_diameter(_advanced(lights, slips) @ basis.T, k[fitted], ebv)
    radius_changes = to_radius * _advanced(integrals, shifts)
    scales, mean_diameters = _bisector(_advanced(radius_changes, slips) @ basis.T, diameters, weights)

    grid = fourier_basis(PHASE_GRID)
    radii = mean_diameters[:, None] / scales[:, None] + radius_changes @ grid.T
    if not (scales[0] > 0 and radii[0].min() > 0):
        raise InputError(
            "The angular diameter from V and K does not grow with the radius from the velocities. "
            "Check the period, the dates, and that the velocities are in km/s."
        )
    slope = _draws(velocity.derivative().advanced(shifts[0]), settings.bootstrap, rng) @ grid.T
    logg = physics.surface_gravity(settings.mass, radii, -p_factor / period * slope)
    v0 = lights @ grid.T - physics.EXTINCTION_V * ebv
    distances = physics.MAS_PARSEC_PER_SOLAR_RADIUS / scales
    curves = _curves(radii, radii * scales[:, None], logg, v0, feh, table)
    phase = (phase + slips[0]) % 1
    return IrsbResult(
        distance=float(distances[0]),
        e_distance=float(_scatter(distances)),
        radius=float(radii[0].mean()),
        e_radius=float(_scatter(radii.mean(axis=1))),
        phase_shift=float(shifts[0]),
        e_phase_shift=float(_scatter(shifts)),
        p_factor=p_factor,
        curves=curves,
        point_phase=phase,
        point_diameter=physics.angular_diameter(light(phase), k, ebv),
        point_radius_change=fourier_basis(phase) @ radius_changes[0],
        point_fitted=fitted,
        point_shocked=shocked,
        flags=_flags(star, distances, max(abs(slips[0]), abs(shifts[0])), curves["teff"], table, settings),
    )


def _draws(curve: PeriodicCurve, count: int, rng: np.random.Generator) -> Floats:
    return np.vstack([curve.coefficients, curve.draws(count, rng)])


def _resampled(phase: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Bayesian-bootstrap weights[draw, point], shared within blocks of phase, as the misfit is."""
    block = ((phase + rng.random((count + 1, 1))) * PHASE_BLOCKS).astype(int) % PHASE_BLOCKS
    weights = np.take_along_axis(rng.exponential(size=(count + 1, PHASE_BLOCKS)), block, axis=1)
    weights[0] = 1
    return weights


def _scatter(draws: Floats) -> Floats:
    """Half of the range that holds 68% of the draws."""
    low, high = np.percentile(draws[1:], [15.87, 84.13], axis=0)
    return (high - low) / 2


def _advanced(coefficients: Floats, shifts: Floats) -> Floats:
    return turned(coefficients, np.exp(2j * np.pi * HARMONICS * shifts[:, None]))


def _years_alone(star: FoldedStar, rows: Ints) -> float:
    """How far these observations usually lie from enough V magnitudes or velocities to time the star."""
    mjd = star.series.numbers("mjd")
    others = np.sort(mjd[(star.rows("V") | star.rows("rv")) & star.used])
    near = np.searchsorted(others, mjd[rows])[:, None] + np.arange(-FEWEST_FITTED, FEWEST_FITTED)
    apart = np.abs(
        np.pad(others, FEWEST_FITTED, constant_values=np.inf)[near + FEWEST_FITTED] - mjd[rows, None]
    )
    return float(np.median(np.sort(apart)[:, FEWEST_FITTED - 1])) / YEAR


def _best_shifts(
    lights: Floats,
    integrals: Floats,
    basis: Floats,
    k: Floats,
    weights: Floats,
    expected: Floats,
    widths: Floats,
    reach: float,
) -> Floats:
    """Shifts[draw, (K, velocities)] against V that leave the least scatter about a line, by Gauss-Newton.

    Nothing but this fit can time K magnitudes that were taken years from the other series. `expected` and
    `widths` are the shifts' Gaussian prior.
    """
    shifts, nudge = np.zeros_like(expected), 1e-4
    nudged = turned(basis, np.exp(-2j * np.pi * HARMONICS * nudge))

    def centred(values: Floats) -> Floats:
        return (values - (weights * values).sum(axis=1, keepdims=True)) * np.sqrt(weights)

    for _ in range(SHIFT_STEPS):
        light, integral = _advanced(lights, shifts[:, 0]), _advanced(integrals, shifts.sum(axis=1))
        x, next_x = (centred(integral @ each.T) for each in (basis, nudged))
        y, next_y = (centred(physics.angular_diameter(light @ each.T, k, 0)) for each in (basis, nudged))
        terms = np.stack([y, (next_y - y) / nudge, (next_x - x) / nudge], axis=1)
        along = terms @ x[..., None] / ((x**2).sum(axis=1) + 1e-30)[:, None, None]
        terms -= along * x[:, None]
        # The residual about the line, and its derivatives by the two shifts.
        terms[:, 2] *= -along[:, 0]
        terms[:, 1] += terms[:, 2]
        products = terms @ terms.transpose(0, 2, 1)
        products *= (len(k) - 3) / (products[:, :1, :1] + 1e-30)
        gradient = products[:, 1:, 0] + (shifts - expected) / widths**2
        step = np.linalg.solve(products[:, 1:, 1:] + np.diag(widths**-2), gradient[..., None])[..., 0]
        shifts = np.clip(shifts - step, -reach, reach)
    return shifts


def _bisector(x: Floats, y: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Slope and intercept for each row (Isobe et al. 1990), with both axes scaled to equal scatter.

    On such axes the bisector is the geometric mean of the two regressions, whatever the units.
    """
    mean_x, mean_y = (weights * x).sum(axis=1), (weights * y).sum(axis=1)
    x, y = x - mean_x[:, None], y - mean_y[:, None]
    xx, xy, yy = ((weights * a * b).sum(axis=1) + 1e-30 for a, b in ((x, x), (x, y), (y, y)))
    slope = np.sign(xy) * np.sqrt(yy / xx)
    return slope, mean_y - slope * mean_x


def _curves(
    radii: Floats, diameters: Floats, logg: Floats, v0: Floats, feh: float, table: physics.BolometricTable
) -> DataTable:
    teff = physics.effective_temperature(v0[0], diameters[0], logg[0], feh, table)
    # Teff follows the surface brightness alone, so one derivative carries every draw over to it.
    brighter = physics.effective_temperature(v0[0] - BRIGHTNESS_STEP, diameters[0], logg[0], feh, table)
    per_magnitude = (brighter - teff) / BRIGHTNESS_STEP
    brightness = v0 + 5 * np.log10(np.maximum(diameters, 1e-12))
    columns = {"phase": PHASE_GRID, "teff": teff, "e_teff": per_magnitude * _scatter(brightness)}
    for name, draws in (("logg", logg), ("radius", radii), ("diameter", diameters)):
        columns |= {name: draws[0], f"e_{name}": _scatter(draws)}
    units = {"teff": "K", "radius": "solRad", "diameter": "mas"}
    return DataTable(columns, units | {f"e_{name}": unit for name, unit in units.items()})


def _flags(
    star: FoldedStar,
    distances: Floats,
    shift: float,
    teff: Floats,
    table: physics.BolometricTable,
    settings: IrsbSettings,
) -> tuple[IrsbFlag, ...]:
    phases = [np.sort(star.phase[star.rows(quantity) & star.used]) for quantity in ("rv", "V")]
    found = {
        IrsbFlag.PHASE_GAP: max(np.diff(each, append=each[0] + 1).max() for each in phases) > WIDE_GAP,
        IrsbFlag.UNCERTAIN: _scatter(distances) > UNCERTAIN_DISTANCE * distances[0],
        IrsbFlag.SHIFT_AT_LIMIT: 0 < settings.max_shift <= shift,
        IrsbFlag.OFF_TABLE: teff.min() < table.teff[0] or teff.max() > table.teff[-1],
    }
    return tuple(flag for flag, raised in found.items() if raised)
