"""Levenberg-Marquardt within bounds, for many independent problems at once.

A step solves (J^T W J + damping I) step = J^T W r, with an active set for the bounds.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from specstudio.engine.arrays import Bools, Floats, Ints

Evaluate = Callable[[Floats, Ints], tuple[Floats, Floats, Floats]]
"""(points, which problems) -> chi-square, J.T W r and J.T W J, where r is data minus model."""

TOLERANCE = 0.002
"""A fit has converged when its next step promises to lower chi-square by less than this."""
LEAST_DAMPING = 0.01
"""It holds back only a parameter whose error is ten times a large change."""
TRUSTED_GAIN, EASING, STIFFENING = 0.75, 0.1, 3
"""A step that gains this share of its promise lowers the damping, at most tenfold. A bad one triples it."""


@dataclass(frozen=True, eq=False)
class Minimum:
    points: Floats
    next_points: Floats
    """Where the step that was too small to try would have led."""
    chi2: Floats
    curvature: Floats
    converged: Bools
    iterations: Ints


def minimise(
    evaluate: Evaluate,
    start: Floats,
    low: Floats,
    high: Floats,
    max_iterations: int,
    tolerance: float = TOLERANCE,
    accepted: Callable[[], None] | None = None,
) -> Minimum:
    """Minimise each row of `start`. `accepted` is called after each evaluation that improved on the last.

    Parameters must be scaled so that 1 is a large change, because the damping is the same for all: it then
    holds back only the weak ones, which are those for which Gauss-Newton misjudges the curvature.
    """
    points = np.clip(start, low, high)
    rows = np.arange(len(points))
    chi2, gradient, curvature = (np.array(part, dtype=float) for part in evaluate(points, rows))
    damping, easing = np.full(len(points), LEAST_DAMPING), np.zeros(len(points), bool)
    converged, iterations = np.zeros(len(points), bool), np.zeros(len(points), int)
    last_steps = np.zeros(points.shape)
    if accepted:
        accepted()
    for iteration in range(max_iterations + 1):
        damped = curvature[rows] + damping[rows, None, None] * np.eye(points.shape[1])
        step = _bounded_step(damped, gradient[rows], low - points[rows], high - points[rows])
        promise = np.einsum("ri,ri->r", step, 2 * gradient[rows] - (damped @ step[..., None])[..., 0])
        done = (np.abs(promise) < tolerance + 3e-7 * np.abs(chi2[rows])) & ~easing[rows]
        converged[rows[done]], last_steps[rows[done]] = True, step[done]
        rows, step, promise = rows[~done], step[~done], promise[~done]
        if not len(rows) or iteration == max_iterations:
            break
        trial = _within(points[rows] + step, low, high)
        new_chi2, new_gradient, new_curvature = evaluate(trial, rows)
        gain = np.nan_to_num(chi2[rows] - new_chi2, nan=-np.inf)
        better = gain > 0
        # The shortfall from the promised gain measures the curvature that the quadratic model lacked.
        length = np.square(step).sum(axis=1) + 1e-30
        shortfall = np.minimum(promise - gain, 4 * np.abs(promise)) / length
        least = np.where(better, EASING, STIFFENING) * damping[rows]
        wanted = damping[rows] + np.where(gain > TRUSTED_GAIN * promise, -damping[rows], shortfall)
        easing[rows] = better & (wanted < least) & (least > 1)
        damping[rows] = np.maximum(np.maximum(wanted, least), LEAST_DAMPING)
        iterations[rows] += 1
        moved = rows[better]
        points[moved], chi2[moved] = trial[better], new_chi2[better]
        gradient[moved], curvature[moved] = new_gradient[better], new_curvature[better]
        if accepted and len(moved):
            accepted()
    return Minimum(points, _within(points + last_steps, low, high), chi2, curvature, converged, iterations)


def _within(points: Floats, low: Floats, high: Floats) -> Floats:
    """A step to a bound must land on it exactly, or the bound would go unnoticed."""
    return np.where(points < low + 1e-12, low, np.where(points > high - 1e-12, high, points))


def _bounded_step(curvature: Floats, gradient: Floats, least: Floats, most: Floats) -> Floats:
    """The Newton step. Parameters that would cross a bound stop there, and the others are solved again."""
    pinned = ((least >= 0) & (gradient <= 0)) | ((most <= 0) & (gradient >= 0))
    step: Floats = np.zeros(gradient.shape)
    rows = np.arange(len(step))
    for _ in range(5):
        held = pinned[rows]
        system = curvature[rows]
        system[held] = np.eye(step.shape[1])[held.nonzero()[1]]
        free = np.linalg.solve(system, np.where(held, step[rows], gradient[rows])[..., None])[..., 0]
        step[rows] = np.clip(free, least[rows], most[rows])
        crossed = (step[rows] != free) & ~held
        pinned[rows] |= crossed
        rows = rows[crossed.any(axis=1)]
        if not len(rows):
            break
    return step
