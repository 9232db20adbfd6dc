"""Spectra that share their wavelengths, from pixels as they are stored to what the engine takes."""

from dataclasses import replace
from typing import Any

import numpy as np

from specstudio.engine.arrays import Column, Floats
from specstudio.engine.errors import InputError
from specstudio.engine.spectra.merge import merge_segments
from specstudio.engine.spectra.spectrum import SPEED_OF_LIGHT, Frame, Medium, Spectrum, SpectrumInfo
from specstudio.engine.spectra.standards_of_rest import STANDARDS_OF_REST, solar_motion
from specstudio.engine.table import DataTable, as_text, is_missing, is_text
from specstudio.io.limits import MAX_PIXELS, MAX_SPECTRA, check_limit
from specstudio.io.spectra.contents import Contents
from specstudio.io.spectra.kinds import settle_errors, settle_mask
from specstudio.io.spectra.line_check import check_lines
from specstudio.io.spectra.options import Doubt, InDoubt, ReadOptions, WaveUnit
from specstudio.io.spectra.pixels import find_orders, read_pixels, unrounded
from specstudio.io.spectra.units import axis_unit, in_angstrom, is_length, spelled_unit

_SHORTEST, _LONGEST = 10.0, 1e7
"""Angstrom. Anything beyond is a wrong unit or a damaged file."""


class Block:
    """A reader's contents under the user's corrections and the rules for every format.

    `names` are for the spectra that have none in their labels.
    """

    def __init__(self, contents: Contents, options: ReadOptions, names: Column) -> None:
        self.contents = contents
        self.n_pixels = sum(len(segment.wave) for segment in contents.segments)
        """As stored, over all orders or arms."""
        check_limit(self.n_pixels, MAX_PIXELS, "pixels in a spectrum")
        check_limit(contents.count, MAX_SPECTRA, "spectra")
        if contents.labels is not None and len(contents.labels) != contents.count:
            raise InputError(f"It has {contents.count:,} spectra, but labels for {len(contents.labels):,}.")
        self._settle_wavelengths(options)
        settle_mask(contents, options)
        self.has_errors = settle_errors(contents, options)
        self._settle_facts(options)
        self.per_spectrum = _per_spectrum(contents, options, names)
        waves = [order.wave for orders in self._orders for order in orders]
        for wave in waves:
            wave.flags.writeable = False
        check_lines(contents, self.excerpt, self.info, waves[len(waves) // 2], self.wave_range)

    def info(self, row: int) -> SpectrumInfo:
        own = {fact: values[row].item() for fact, values in self.per_spectrum.items()}
        known = {fact: value for fact, value in own.items() if value == value}
        return SpectrumInfo(**(vars(self.contents.info) | known))

    def read(self, first: int, count: int) -> list[tuple[Floats, Floats, Floats | None]]:
        """Each order's wavelengths, and its flux and sigma as [spectrum, pixel]."""
        parts = []
        for segment, orders in zip(self.contents.segments, self._orders, strict=True):
            flux, error = read_pixels(segment, first, count)
            parts += [
                (o.wave, flux[:, o.pixels], None if error is None else error[:, o.pixels]) for o in orders
            ]
        return parts

    def orders(self, row: int) -> list[Spectrum]:
        info = self.info(row)
        return [
            Spectrum(wave, flux[0], None if error is None else error[0], info)
            for wave, flux, error in self.read(row, 1)
        ]

    def excerpt(self, row: int, low: float, high: float) -> Spectrum | None:
        """Only these pixels are cleaned and merged, which is much quicker than a whole spectrum."""
        parts, info = [], self.info(row)
        for segment, orders in zip(self.contents.segments, self._orders, strict=True):
            for order in orders:
                inside = slice(*np.searchsorted(order.wave, [low, high]).tolist())
                if inside.stop - inside.start > 1:
                    pixels = inside if isinstance(order.pixels, slice) else order.pixels[inside]
                    flux, error = read_pixels(segment, row, 1, pixels)
                    parts.append(
                        Spectrum(order.wave[inside], flux[0], None if error is None else error[0], info)
                    )
        return merge_segments(parts) if len(parts) > 1 else parts[0] if parts else None

    def _settle_wavelengths(self, options: ReadOptions) -> None:
        contents = self.contents
        stored = [np.asarray(segment.wave, float) for segment in contents.segments]
        self._orders = [find_orders(wave) for wave in stored]
        if not any(self._orders):
            raise InputError("It holds no spectrum: there are fewer than two different wavelengths.")
        self.unit = str(options.unit or "")
        if not self.unit:
            self.unit, note = axis_unit(contents.unit, *self._ends(), contents.info.medium == Medium.AIR)
            contents.assumptions |= {"unit": note} if note else {}
            contents.warnings |= {"unit"} if note and spelled_unit(contents.unit) else set()
        ends = np.sort(in_angstrom(np.array(self._ends()), self.unit))
        self.wave_range = (float(ends[0]), float(ends[1]))
        if not _SHORTEST <= ends[0] <= ends[1] <= _LONGEST:
            raise InDoubt(
                f"Its wavelengths would run from {ends[0]:.6g} to {ends[1]:.6g} Å. "
                "Choose another unit or wavelength column.",
                Doubt.UNIT,
            )
        if not is_length(self.unit):
            contents.assume(f"its axis is in {self.unit}", medium=Medium.VACUUM)
        restored = unrounded(stored[0]) if len(stored) == 1 and self._n_dropped() else None
        if restored is not None:
            contents.warnings.add("repeats")
            contents.assumptions["repeats"] = (
                f"The wavelengths are rounded so coarsely that {self._n_dropped():,} repeat. "
                "A smooth scale that rounds to them is used."
            )
            stored = [restored]
        if restored is not None or self.unit != WaveUnit.ANGSTROM:
            self._orders = [find_orders(in_angstrom(wave, self.unit)) for wave in stored]
        if dropped := self._n_dropped():
            contents.assumptions["repeats"] = (
                f"{dropped:,} pixels with a repeated or missing wavelength are left out."
            )
        self.n_segments = sum(map(len, self._orders))
        if self.n_segments > 1:
            contents.assumptions["merge"] = (
                f"{self.n_segments} orders or arms are merged by S/N, without any shared blaze."
            )

    def _ends(self) -> tuple[float, float]:
        waves = [order.wave for orders in self._orders for order in orders]
        return float(min(wave[0] for wave in waves)), float(max(wave[-1] for wave in waves))

    def _n_dropped(self) -> int:
        return self.n_pixels - sum(len(order.wave) for orders in self._orders for order in orders)

    def _settle_facts(self, options: ReadOptions) -> None:
        contents = self.contents
        if contents.shifted:
            contents.withhold("frame", "Frame left unknown: the spectrum was shifted with IRAF's dopcor.")
        contents.state(
            medium=options.medium,
            frame=options.frame,
            resolution=options.resolution,
            ra=options.ra,
            dec=options.dec,
        )
        contents.given |= {fact for fact in ("medium", "frame") if getattr(options, fact)}
        if contents.standard_of_rest and not options.frame and not contents.shifted:
            self._leave_standard_of_rest(contents.standard_of_rest)

    def _leave_standard_of_rest(self, name: str) -> None:
        contents, info = self.contents, self.contents.info
        if name.startswith("GEOC"):
            contents.info = replace(info, frame=Frame.TOPOCENTRIC, site=None)
            contents.assumptions["frame"] = (
                "The geocentric frame is taken as topocentric, for the Earth's centre."
            )
        elif name not in STANDARDS_OF_REST:
            contents.withhold(
                "frame", f"Frame left unknown: SPECSYS = {name} is not understood.", Doubt.FRAME
            )
        elif info.ra is None or info.dec is None or contents.count > 1:
            contents.withhold("frame", f"Frame left unknown: to leave {name}, one star's position is needed.")
        else:
            velocity = solar_motion(name, info.ra, info.dec)
            factor = 1 + velocity / SPEED_OF_LIGHT
            self._orders = [[replace(o, wave=o.wave / factor) for o in orders] for orders in self._orders]
            contents.state(frame=Frame.BARYCENTRIC)
            contents.assumptions["frame"] = (
                f"Moved from {name} to the barycentric frame, by {-velocity:+.2f} km/s."
            )


def _per_spectrum(contents: Contents, options: ReadOptions, names: Column) -> dict[str, Column]:
    labels = contents.labels or DataTable()
    facts: dict[str, Any] = {"name": names}
    if "name" in labels:
        own = as_text(labels["name"])
        facts["name"] = np.where(is_missing(own), names, own)
    for name in ("star", "object"):
        if name in labels:
            facts["object"] = as_text(labels[name])
    for name in ("mjd", "ra", "dec"):
        if name in labels and not is_text(labels[name]) and getattr(options, name, None) is None:
            shared = getattr(contents.info, name)
            facts[name] = np.nan_to_num(labels.numbers(name), nan=np.nan if shared is None else shared)
    return facts
