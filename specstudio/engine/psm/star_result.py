"""One star's fit from start to finish: its priors, its labels' own windows, and what it reports."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.engine.errors import InputError
from specstudio.engine.psm.fit_settings import FitSettings, Limit, Prior, nuisance_names, windows_by_label
from specstudio.engine.psm.misfit import BLOCK
from specstudio.engine.psm.model import SpectralModel
from specstudio.engine.psm.observation import Observation, observe
from specstudio.engine.psm.results import ESTIMATED_NOISE, FitCurves, StarFit, fit_score
from specstudio.engine.psm.star_fit import ONLY, Descent, StarProblem, joined
from specstudio.engine.psm.verdict import Judge, Minima
from specstudio.engine.psm.weighting import ROUGH_NOISE, Weighting
from specstudio.engine.ranges import inside
from specstudio.engine.spectra.spectrum import Spectrum

Watch = Callable[[StarFit], None]
FAINTEST_CONTINUUM = 0.01
"""A continuum below this share of the typical flux explains nothing, whatever chi-square says."""


def fit_star(
    model: SpectralModel,
    settings: FitSettings,
    judge: Judge,
    spectra: Sequence[Spectrum],
    priors: Sequence[Prior] = (),
    watch: Watch | None = None,
    *,
    curves: bool = True,
) -> StarFit:
    if fixed := [Limit(it.name, it.value, it.value) for it in priors if not it.sigma]:
        settings = replace(settings, limits=(*settings.limits, *fixed))
    problem = StarProblem(model, settings, _observations(spectra, model, settings))
    n, vague = len(model.labels), problem.precision.copy()
    centre, precision = np.zeros((2, n))
    for prior in priors:
        if prior.sigma and prior.name in model.labels:
            label = model.labels.index(prior.name)
            centre[label] = (prior.value - model.centre[label]) / model.scale[label]
            precision[label] = (model.scale[label] / prior.sigma) ** 2
            problem.centre[label], problem.precision[label], vague[label] = centre[label], precision[label], 0
    found = problem.solve(watch and (lambda step: watch(_snapshot(problem, step, curves=True))))
    fit, weighting = _snapshot(problem, found, curves=curves), found.weights.weighting
    point, reported = found.point, np.array([*range(n), n + 2, n, n + 1])[: len(fit.names)]
    if np.all(problem.high[n : n + 2] > problem.low[n : n + 2]):
        # Narrow lines cannot tell the two widths apart, but neither can be larger than their sum allows.
        room = point[n : n + 2].sum() + found.curvature[0].diagonal()[n : n + 2].clip(1e-30) ** -0.5
        vague[n : n + 2] = (2 * room) ** -2
    formal, statistical = weighting.covariance(
        found.curvature + np.diag(vague * found.excess), found.overlap, problem.low, problem.high
    )
    notes = fit.notes
    if settings.label_windows:
        point, follows, own, notes = _in_own_windows(problem, found, notes)
        formal, statistical = (follows @ it @ follows.T + np.diag(own) for it in (formal, statistical))
    block = np.ix_(ONLY, reported, reported)

    residual, renderings = problem.residual(found.point)[None], problem.rendered(found.point)
    continuum, used = joined([at.continuum for at in renderings]), found.weights.used
    depth = joined([(at.lines - 1) * at.continuum for at in renderings])
    freedom = _freedom(problem, found)
    ratio = fit.chi2_reduced * freedom / (weighting.expected_chi2() - fit.n_pixels + freedom)
    lit = 2 * np.count_nonzero(used & (continuum > FAINTEST_CONTINUUM)) > fit.n_pixels
    stopped = ((point <= problem.low) | (point >= problem.high)) & (problem.high > problem.low)
    stopped[n : n + 2] &= point[n : n + 2] > 0
    size = round(BLOCK * np.mean([it.oversampling for it in problem.exposures]))
    verdict = judge(
        Minima(
            point[None, :n],
            formal[block],
            statistical[block],
            free=(problem.high > problem.low)[:n],
            chi2_ratio=ratio,
            scale=found.weights.scale,
            misfit=weighting.misfit(residual, problem.good[None], depth[None], size),
            clipped=np.array([fit.n_clipped / (fit.n_clipped + fit.n_pixels) if lit else 1]),
            broadening=np.sqrt(point[n : n + 2].sum(keepdims=True)) * problem.speed,
            converged=np.array([found.converged]),
            at_bound=stopped[reported].any(keepdims=True),
        )
    )
    noise, total = verdict.statistical[0], verdict.statistical[0] + verdict.systematic[0]
    if precision.any():
        point, (pull, spare) = point.copy(), np.zeros((2, len(reported)))
        pull[:n], spare[:n] = precision * (point[:n] - centre), precision
        moved, total, noise = _with_priors(pull, spare, formal[block][0] * found.excess, total, noise)
        point[reported] = np.clip(point[reported] + moved, problem.low[reported], problem.high[reported])
    units = _units(problem, point, total)
    fair = ROUGH_NOISE**2 if ESTIMATED_NOISE in notes else found.weights.noise
    return replace(
        fit,
        values=_values(problem, point),
        covariance=total * np.outer(units, units),
        statistical=noise.diagonal().clip(0) * units**2,
        score=float(fit_score(residual, fair, problem.good[None])[0]),
        flags=tuple(dict.fromkeys(verdict.flags[0] + sum((it.seen.flags for it in problem.exposures), ()))),
        at_bounds=tuple(fit.names[index] for index in np.flatnonzero(stopped[reported])),
        notes=notes,
        quality=verdict.qualities[0],
    )


def _observations(
    spectra: Sequence[Spectrum], model: SpectralModel, settings: FitSettings
) -> list[Observation]:
    """An arm that the model does not reach is passed over, with a note."""
    seen, failures = [], []
    for spectrum in spectra:
        try:
            seen.append(observe(spectrum, model, settings))
        except InputError as error:
            failures.append(error)
    if not seen:
        raise failures[0]
    unused = (f"{len(failures)} of its spectra have too few pixels to fit",) if failures else ()
    return [replace(seen[0], notes=seen[0].notes + unused), *seen[1:]]


def _with_priors(
    pull: Floats, precision: Floats, fitted: Floats, total: Floats, noise: Floats
) -> tuple[Floats, Floats, Floats]:
    """Weigh the priors against the spectrum's total covariance T, where the fit knew only its formal one F.

    With P the priors' precision and x the fit, the spectrum alone gives x + F P (x - prior), and the priors
    draw that back by K = (1 + T P)^-1. Returns the change of x, the covariance K T, and its part from noise.
    """
    keep = np.linalg.inv(np.eye(len(pull)) + total * precision)
    return keep @ ((fitted - total) @ pull), keep @ total, keep @ noise @ keep.T


def _in_own_windows(
    problem: StarProblem, found: Descent, notes: tuple[str, ...]
) -> tuple[Floats, Floats, Floats, tuple[str, ...]]:
    """Each label that has windows, fitted again alone in them, with all else held.

    Returns the point, how it follows the errors of the first fit, and each label's further variance.
    """
    model, weights, size = problem.model, found.weights, len(found.point)
    point, follows, own = found.point.copy(), np.eye(size), np.zeros(size)
    rest, use = np.exp(joined([it.seen.rest for it in problem.exposures])), problem.settings.error_use(model)
    for name, windows in windows_by_label(problem.settings.label_windows).items():
        if name not in model.labels or problem.high[label := model.labels.index(name)] <= problem.low[label]:
            continue
        if not (used := weights.used & inside(rest, windows)).any():
            notes += (f"no pixel in the windows of {name}",)
            continue
        weighting = Weighting(weights.noise[None], used[None], weights.errors, weights.scale, use)
        low, high = (
            np.where(np.arange(size) == label, it, found.point) for it in (problem.low, problem.high)
        )
        problem.iterations = 0
        alone = problem.descend(found.point, replace(weights, used=used, weighting=weighting), low, high)
        row = alone.curvature[0, label]
        own[label] = 1 / (row[label] + 1 / (high[label] - low[label]) ** 2)
        point[label], follows[label] = alone.point[label], -row * own[label]
        follows[label, label] = 0
    return point, follows, own, notes


def _freedom(problem: StarProblem, at: Descent) -> int:
    return max(int(at.weights.used.sum() - np.sum(problem.high > problem.low)), 1)


def _values(problem: StarProblem, point: Floats) -> Floats:
    model, n = problem.model, len(problem.model.labels)
    speeds = problem.speed * np.array([point[n + 2], *np.sqrt(point[n : n + 2])])
    return np.concatenate([model.unscaled(point[:n]), speeds[: len(nuisance_names(model, problem.settings))]])


def _units(problem: StarProblem, point: Floats, covariance: Floats) -> Floats:
    """Of the reported parameters. A width's error is how far it moves when its square does by one sigma."""
    n = len(problem.model.labels)
    sigma = np.sqrt(covariance.diagonal()[n + 1 :])
    square = point[n : n + len(sigma)]
    widths = 1 / np.maximum(np.sqrt(square + sigma) + np.sqrt(np.maximum(square - sigma, 0)), 1e-30)
    return np.concatenate([problem.model.scale, problem.speed * np.array([1, *widths])])[: len(covariance)]


def _snapshot(problem: StarProblem, at: Descent, *, curves: bool) -> StarFit:
    exposures, used, weighting = problem.exposures, at.weights.used, at.weights.weighting
    residual, n_used = problem.residual(at.point)[None], int(used.sum())
    notes = [note for it in exposures for note in it.seen.notes + (ESTIMATED_NOISE,) * (it.noise is None)]
    names = nuisance_names(problem.model, problem.settings)
    if len(exposures) > 1 and names:
        velocities = (at.point[columns[len(problem.model.labels) + 2]] for columns in problem.columns)
        notes.append(f"velocities {', '.join(f'{problem.speed * it:.2f}' for it in velocities)} km/s")
    fit = StarFit(
        problem.model.labels + names,
        _values(problem, at.point),
        None,
        float(weighting.apply(residual, ONLY)[0][0]) / _freedom(problem, at),
        problem.iterations,
        n_used,
        int(problem.good.sum()) - n_used,
        notes=tuple(dict.fromkeys(notes)),
    )
    if not curves:
        return fit
    unit, renderings = (
        joined([np.full(len(it.flux), it.unit) for it in exposures]),
        problem.rendered(at.point),
    )
    drawn = FitCurves(
        wave=joined([it.seen.wave for it in exposures]),
        rest_wave=joined([it.rest_wave(own) for it, own in zip(exposures, renderings, strict=True)]),
        flux=problem.flux * unit,
        noise=np.sqrt(at.weights.noise) * unit,
        model=joined([own.flux for own in renderings]) * unit,
        continuum=joined([own.continuum for own in renderings]) * unit,
        pull=(weighting.less_modes(residual, ONLY)[0] * np.sqrt(weighting.weights))[0],
        used=used,
        clipped=problem.good & ~used,
    )
    return replace(fit, curves=drawn)
