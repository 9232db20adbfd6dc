"""The infrared surface-brightness method: distance, radius, and Teff and log g over the cycle.

V and K give the angular diameter theta (see `physics`), and the velocities give the change in radius,
dR = -p * integral of (v - mean v) dt. The line theta = 9.3009 (R0 + dR) / d then gives the mean radius R0
and the distance d (Lemasle et al. 2020, section 2.1, after Storm et al. 2011).
"""

from typing import NamedTuple

import numpy as np

from specstudio.engine.arrays import Floats, Ints
from specstudio.engine.cepheids import budget, physics
from specstudio.engine.cepheids.budget import Term
from specstudio.engine.cepheids.curves import PHASE_GRID, PeriodicCurve, fourier_basis
from specstudio.engine.cepheids.ephemeris import YEAR
from specstudio.engine.cepheids.folding import FoldedStar
from specstudio.engine.cepheids.irsb_line import PHASE_BLOCKS, Draws, advanced, best_shifts, bisector
from specstudio.engine.cepheids.irsb_result import IrsbFlag, IrsbResult, IrsbSettings
from specstudio.engine.cepheids.irsb_step import check_step, series_slips
from specstudio.engine.cepheids.k_systems import describe_systems, stated_systems
from specstudio.engine.errors import InputError
from specstudio.engine.table import DataTable

FITTED_TERMS = 3
"""The line's two, and about one for the two shifts under their priors."""
FEWEST_FITTED = 5
"""One more than the line and the two shifts take."""
USUAL_SHIFT = 0.005
"""The prior width of the phase shift between photometry and velocities."""
LEAST_SLIP, SLIP_A_YEAR = 0.001, 0.002
"""That of the K magnitudes' own shift: at least, and for each year between them and the other series."""
WIDE_GAP, UNCERTAIN_DISTANCE = 0.25, 0.15
"""A quarter of a cycle can hide an extreme of a curve; 15% is worse than the period alone gives."""
BRIGHTNESS_STEP = 0.02
"""Magnitudes, for the derivative of Teff: about the size of the errors that it carries."""
BEYOND_ONE_SIGMA = 0.1587
POOR_CORRELATION, NO_CORRELATION = 0.8, 0.5
"""Of diameter with radius. Sound but noisy data give about 0.9."""
ODD_RADIUS, ABSURD_RADIUS = 1.3, 3.0
"""Factors from the period-radius relation: thrice its scatter, and beyond any type of Cepheid."""


class _Changes(NamedTuple):
    """One sigma of each systematic error, as changes to what IRSB takes. Each makes one more solution."""

    term: Term
    ebv: float = 0.0
    v: float = 0.0
    k: float = 0.0
    brightness: float = 0.0
    brightness_slope: float = 0.0
    radius_scale: float = 0.0


def needed_curves(star: FoldedStar) -> list[PeriodicCurve]:
    """Velocity, V and K. Refuses a star that lacks one."""
    return [star.curve(quantity, "IRSB") for quantity in ("rv", "V", "K")]


def solve_irsb(
    star: FoldedStar,
    ebv: float,
    feh: float,
    table: physics.BolometricTable,
    settings: IrsbSettings,
    e_ebv: float = 0.0,
) -> IrsbResult:
    """Fit angular diameter against the change in radius with the least-squares bisector.

    After the solution itself come those of the bootstrap, and then one for each systematic error.
    """
    velocity, light, k_curve = needed_curves(star)
    period = star.ephemeris.period
    p_factor = settings.p_factor or physics.projection_factor(period)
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

    rng, basis, grid = np.random.default_rng(0), fourier_basis(phase[fitted]), fourier_basis(PHASE_GRID)
    widths = np.array([LEAST_SLIP + SLIP_A_YEAR * _years_alone(star, rows[fitted]), USUAL_SHIFT])
    drawn = _bootstrap(star, phase[fitted], k[fitted], weight[fitted], widths, settings, rng)
    doubted = check_step(drawn, basis, k[fitted], period, settings.max_shift > 0)
    slipped = series_slips(star, drawn, basis, k[fitted], widths)
    changes = _systematic_changes(star, e_ebv, p_factor, settings)
    # A slip of the dates counts by its chance, and every other change in full.
    shares = np.r_[np.ones(len(changes)), slipped.chance]
    changes += [_Changes(Term.DATES)] * len(slipped.chance)
    order = np.r_[: 1 + settings.bootstrap, np.zeros(len(changes), int)]
    lights, integrals, weights, both = (each[order] for each in drawn)
    both[-len(slipped.shifts) :] = slipped.shifts
    slips, shifts = both.T
    d_ebv, d_v, d_k, d_brightness, d_slope, d_scale = np.pad(
        [change[1:] for change in changes], ((1 + settings.bootstrap, 0), (0, 0))
    ).T[..., None]

    v = advanced(lights, slips) @ basis.T + d_v
    colour = v - k[fitted] - (physics.EXTINCTION_V - physics.EXTINCTION_K) * ebv
    diameters = physics.angular_diameter(v, k[fitted] + d_k, ebv + d_ebv)
    diameters *= 10 ** (-2 * (d_brightness + d_slope * (colour - budget.USUAL_COLOUR)))
    outward = -p_factor * (1 + d_scale)
    radius_changes = outward * period * physics.SOLAR_RADII_PER_KMS_DAY * advanced(integrals, shifts)
    scales, mean_diameters, correlations = bisector(
        advanced(radius_changes, slips) @ basis.T, diameters, weights
    )
    radii = mean_diameters[:, None] / scales[:, None] + radius_changes @ grid.T
    radius_ratio = _check_line(correlations[0], radii[0], period)

    slopes = _draws(velocity.derivative().advanced(shifts[0]), settings.bootstrap, rng)[order] @ grid.T
    logg = physics.surface_gravity(settings.mass, radii, outward / period * slopes)
    v0 = lights @ grid.T + d_v - physics.EXTINCTION_V * (ebv + d_ebv)
    distances, sizes = physics.MAS_PARSEC_PER_SOLAR_RADIUS / scales, radii * scales[:, None]
    teff = _temperatures(v0, sizes, logg[0], feh, table)

    # A line that is fitted to few points lies closer to them than the truth does.
    few = np.sqrt(fitted.sum() / (fitted.sum() - FITTED_TERMS))

    def terms(values: Floats) -> Floats:
        """[term, ...]: the bootstrap's scatter, and each systematic term's changes in quadrature."""
        squares = (values[-len(changes) :] - values[0]) ** 2
        own = [[change.term == term for change in changes] for term in list(Term)[1:]]
        return np.array([few * _scatter(values[: -len(changes)]), *np.sqrt((own * shares) @ squares)])

    columns = {"phase": PHASE_GRID}
    for name, values in {"teff": teff, "logg": logg, "radius": radii, "diameter": sizes}.items():
        columns |= {name: values[0], f"e_{name}": np.linalg.norm(terms(values), axis=0)}
    units = {"teff": "K", "radius": "solRad", "diameter": "mas"}
    means = {"distance": distances, "radius": radii.mean(axis=1), "teff": teff.mean(axis=1)}
    phases = [np.sort(star.phase[star.rows(quantity) & star.used]) for quantity in ("rv", "V")]
    found = {
        IrsbFlag.OUT_OF_STEP: doubted,
        IrsbFlag.HALF_DAY: slipped.series or star.slipped_source,
        IrsbFlag.POOR_LINE: correlations[0] < POOR_CORRELATION,
        IrsbFlag.ODD_RADIUS: max(radius_ratio, 1 / radius_ratio) > ODD_RADIUS,
        IrsbFlag.GRAVITY_FLOOR: np.any(logg[0] <= physics.surface_gravity(settings.mass, radii[0], -np.inf)),
        IrsbFlag.PHASE_GAP: max(np.diff(each, append=each[0] + 1).max() for each in phases) > WIDE_GAP,
        IrsbFlag.UNCERTAIN: terms(distances)[0] > UNCERTAIN_DISTANCE * distances[0],
        IrsbFlag.SHIFT_AT_LIMIT: 0 < settings.max_shift <= np.abs(both[0]).max(),
        IrsbFlag.OFF_TABLE: teff[0].min() < table.teff[0] or teff[0].max() > table.teff[-1],
    }
    phase = (phase + slips[0]) % 1
    return IrsbResult(
        distance=float(distances[0]),
        radius=float(radii[0].mean()),
        budget=DataTable(
            {"term": np.array(list(Term))} | {name: terms(each) for name, each in means.items()}
        ),
        phase_shift=float(shifts[0]),
        e_phase_shift=float(terms(shifts)[0]),
        p_factor=p_factor,
        absolute_k=float(k_curve.mean - physics.EXTINCTION_K * ebv - 5 * np.log10(distances[0] / 10)),
        curves=DataTable(columns, units | {f"e_{name}": unit for name, unit in units.items()}),
        point_phase=phase,
        point_diameter=physics.angular_diameter(light(phase), k, ebv),
        point_radius_change=fourier_basis(phase) @ radius_changes[0],
        point_fitted=fitted,
        point_shocked=shocked,
        flags=tuple(flag for flag, raised in found.items() if raised),
        k_systems=describe_systems(stated_systems(star.series.take(rows))),
        slipped=slipped.series or star.slipped_source,
    )


def _bootstrap(
    star: FoldedStar,
    phase: Floats,
    k: Floats,
    weight: Floats,
    widths: Floats,
    settings: IrsbSettings,
    rng: np.random.Generator,
) -> Draws:
    """Each draw reweights the K points, and redraws the shapes of the other curves and the shifts' priors."""
    count = settings.bootstrap
    lights, integrals = (
        _draws(curve, count, rng) for curve in (star.curves["V"], star.curves["rv"].integral())
    )
    # The mean of V is as uncertain as its sources' zero points, which are a term of their own.
    lights[:, 0] = lights[0, 0]
    weights = _resampled(phase, count, rng) * weight
    weights /= weights.sum(axis=1, keepdims=True)
    expected = widths * np.vstack([np.zeros(2), rng.standard_normal((count, 2))])
    shifts = best_shifts(
        lights, integrals, fourier_basis(phase), k, weights, expected, widths, settings.max_shift
    )
    return Draws(lights, integrals, weights, shifts)


def _systematic_changes(
    star: FoldedStar, e_ebv: float, p_factor: float, settings: IrsbSettings
) -> list[_Changes]:
    e_p = budget.p_factor_error(star.ephemeris.period) if settings.e_p_factor is None else settings.e_p_factor
    own = star.rows("rv") & star.used
    say = np.bincount(np.unique(star.series["source"][own], return_inverse=True)[1], star.sigma[own] ** -2)
    return [
        _Changes(Term.REDDENING, ebv=e_ebv),
        _Changes(Term.P_FACTOR, radius_scale=e_p / p_factor),
        _Changes(Term.RELATION, brightness=budget.BRIGHTNESS_ERROR),
        _Changes(Term.RELATION, brightness_slope=budget.BRIGHTNESS_SLOPE_ERROR),
        _Changes(Term.SOURCES, v=star.curves["V"].e_mean),
        _Changes(Term.SOURCES, k=star.curves["K"].e_mean),
        _Changes(
            Term.SOURCES, radius_scale=budget.AMPLITUDE_SCATTER * float(np.linalg.norm(say / say.sum()))
        ),
    ]


def _check_line(correlation: float, radii: Floats, period: float) -> float:
    """The mean radius over that of the period-radius relation. Refuses what can be no Cepheid."""
    if not (correlation > NO_CORRELATION and radii.min() > 0):
        raise InputError(
            "The angular diameter from V and K does not grow with the radius from the velocities. "
            "Check the dates, the sign of the velocities, and that V and K are this star's."
        )
    usual = physics.usual_radius(period)
    if not 1 / ABSURD_RADIUS < radii.mean() / usual < ABSURD_RADIUS:
        raise InputError(
            f"The radius would be {radii.mean():,.3g} R☉, where a Cepheid of this period has about "
            f"{usual:.0f}. Check that the velocities are in km/s, and that V and K are magnitudes."
        )
    return float(radii.mean() / usual)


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
    # Sorting is several times quicker here than `np.percentile`.
    ranked, beyond = np.sort(draws[1:], axis=0), round(BEYOND_ONE_SIGMA * (len(draws) - 2))
    return (ranked[-1 - beyond] - ranked[beyond]) / 2


def _years_alone(star: FoldedStar, rows: Ints) -> float:
    """How far these observations usually lie from enough V magnitudes or velocities to time the star."""
    mjd = star.series.numbers("mjd")
    others = np.sort(mjd[(star.rows("V") | star.rows("rv")) & star.used])
    near = np.searchsorted(others, mjd[rows])[:, None] + np.arange(-FEWEST_FITTED, FEWEST_FITTED)
    apart = np.abs(
        np.pad(others, FEWEST_FITTED, constant_values=np.inf)[near + FEWEST_FITTED] - mjd[rows, None]
    )
    return float(np.median(np.sort(apart)[:, FEWEST_FITTED - 1])) / YEAR


def _temperatures(
    v0: Floats, diameters: Floats, logg: Floats, feh: float, table: physics.BolometricTable
) -> Floats:
    """Teff follows the surface brightness alone, so one derivative carries every solution over to it."""
    teff, brighter = (
        physics.effective_temperature(v0[0] - step, diameters[0], logg, feh, table)
        for step in (0, BRIGHTNESS_STEP)
    )
    brightness = v0 + 5 * np.log10(np.maximum(diameters, 1e-12))
    return teff - (brightness - brightness[0]) * (brighter - teff) / BRIGHTNESS_STEP
