"""An invented Cepheid whose velocity, size, temperature and light all agree with one another."""

from dataclasses import dataclass

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.engine.cepheids import physics
from specstudio.engine.table import DataTable
from specstudio.io.bolometric import bolometric_table

PHASES = np.arange(400) / 400
REFERENCE_EPOCH = 49_000.0
"""The middle of the published observations, as MJD."""
LAST_SPECTRUM = 58_500.0
MASS = 6.0
ORBIT_PERIOD = 1130.0


@dataclass(frozen=True, eq=False)
class SimulatedStar:
    """The truth about a star. `curves` holds rv, teff, logg, vturb, V and K at PHASES."""

    name: str
    period: float
    epoch: float
    period_change: float
    """Days a day."""
    ebv: float
    catalogue_ebv: float
    """What the astronomer is told: the true reddening plus an error."""
    feh: float
    ra: float
    dec: float
    distance: float
    radius: float
    orbit_amplitude: float
    """km/s; zero for a single star."""
    curves: dict[str, Floats]

    def catalogue_phase(self, mjd: Floats) -> Floats:
        """The phase that the published period and epoch give."""
        return (mjd - self.epoch) / self.period % 1

    def phase(self, mjd: Floats) -> Floats:
        cycles = (mjd - self.epoch) / self.period
        return (cycles - 0.5 * self.period_change * cycles**2) % 1

    def at(self, quantity: str, mjd: Floats) -> Floats:
        value = np.interp(self.phase(mjd), PHASES, self.curves[quantity], period=1)
        if quantity == "rv":
            value += self.orbit_amplitude * np.sin(2 * np.pi * (mjd - self.epoch) / ORBIT_PERIOD)
        return value

    def observe(self, rng: np.random.Generator) -> DataTable:
        """Published-style rv, V and K: two sources each, with their own zero points, and a few outliers."""
        tables = []
        for quantity, count, noise in (("rv", 45, 0.4), ("V", 70, 0.008), ("K", 20, 0.008)):
            for source, start in (("Simulated A", -1200), ("Simulated B", 0)):
                mjd = np.sort(self.epoch + start + rng.uniform(0, 1200, count))
                scatter = np.where(rng.random(count) < 0.02, 10 * noise, noise)
                value = self.at(quantity, mjd) + rng.normal(0, scatter) + rng.normal(0, noise / 2)
                columns = {"star": self.name, "quantity": quantity, "error": noise, "source": source}
                tables.append(
                    DataTable(
                        {"mjd": mjd, "value": value} | {n: np.full(count, c) for n, c in columns.items()}
                    )
                )
        return DataTable.concatenate(tables)


def simulate_star(name: str, period: float, binary: bool, rng: np.random.Generator) -> SimulatedStar:
    log_period = np.log10(period)
    radius = 10 ** (1.10 + 0.72 * log_period + rng.normal(0, 0.015))
    ebv, feh = rng.uniform(0.03, 0.6), float(np.clip(rng.normal(0, 0.1), -0.5, 0.3))
    distance = rng.uniform(300, 2500)
    drift = rng.choice([-1, 1]) * rng.uniform(0.02, 0.09)
    return SimulatedStar(
        name=name,
        period=period,
        epoch=REFERENCE_EPOCH + round(rng.uniform(0, period), 3),
        period_change=2 * drift / ((LAST_SPECTRUM - REFERENCE_EPOCH) / period) ** 2,
        ebv=ebv,
        catalogue_ebv=round(max(ebv + rng.normal(0, 0.01), 0), 3),
        feh=round(feh, 2),
        ra=round(rng.uniform(0, 360), 4),
        dec=round(rng.uniform(-60, 30), 4),
        distance=distance,
        radius=radius,
        orbit_amplitude=9.0 if binary else 0.0,
        curves=_pulsation(period, radius, distance, ebv, feh, rng),
    )


def _pulsation(
    period: float, mean_radius: float, distance: float, ebv: float, feh: float, rng: np.random.Generator
) -> dict[str, Floats]:
    log_period, strength, skew = np.log10(period), rng.uniform(0.7, 1.1), rng.uniform(0.4, 0.62)
    bump = 0.1 * np.exp(6 * (np.cos(2 * np.pi * (PHASES - 1.25 + 0.6 * log_period)) - 1))
    velocity = -strength * (14 + 7 * log_period) * (_sawtooth(PHASES - 0.015, skew) + bump)
    velocity -= velocity.mean()

    outward = -physics.projection_factor(period) * velocity
    step = period / len(PHASES)
    travelled = (np.cumsum(outward) - outward / 2) * step * physics.SOLAR_RADII_PER_KMS_DAY
    radius = mean_radius + travelled - travelled.mean()
    logg = physics.surface_gravity(MASS, radius, (np.roll(outward, -1) - np.roll(outward, 1)) / (2 * step))

    heat = ((1 + _sawtooth(PHASES, skew)) / 2) ** 1.5
    # Spans what IRSB gives for real stars: 5600-6600 K at four days, and 4600-5600 K at forty.
    teff = 6080 - 980 * log_period + rng.normal(0, 50) + strength * (950 + 200 * log_period) * heat
    diameter = physics.MAS_PARSEC_PER_SOLAR_RADIUS * radius / distance
    v0 = physics.bolometric_magnitude(teff, diameter) - bolometric_table().at(teff, logg, feh)
    brightness = physics.BRIGHTNESS_UNIT - 0.1 * v0 - 0.5 * np.log10(diameter)
    k0 = v0 - (brightness - physics.BRIGHTNESS_ZERO) / physics.BRIGHTNESS_SLOPE

    curves = {
        "rv": velocity + rng.normal(0, 20),
        "teff": teff,
        "logg": logg,
        "vturb": rng.normal(3.4, 0.2) + 0.6 * np.cos(2 * np.pi * (PHASES - 0.8)),
        "V": v0 + physics.EXTINCTION_V * ebv,
        "K": k0 + physics.EXTINCTION_K * ebv,
    }
    return {name: np.roll(curve, -np.argmin(v0)) for name, curve in curves.items()}


def _sawtooth(phase: Floats, skew: float) -> Floats:
    """A quick rise to +1 at phase zero, and a slow fall to -1."""
    angle = 2 * np.pi * phase + np.arccos(skew)
    return np.clip(np.arctan2(skew * np.sin(angle), 1 - skew * np.cos(angle)) / np.arcsin(skew), -1, 1)
