"""A spectrum's stated medium and frame, held against its telluric and stellar lines.

Telluric lines lie at 0 in the topocentric frame, and at the barycentric correction in the barycentric one.
Stellar lines lie at 0 in the rest frame. Vacuum adds 83 km/s to all, and the Earth moves at 30 at most.
A star may have any velocity, so its lines alone never overrule a frame in which it moves.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from specstudio.engine.spectra.barycentric import remaining_correction
from specstudio.engine.spectra.correlation import Peak
from specstudio.engine.spectra.known_lines import Tellurics
from specstudio.engine.spectra.medium import convert
from specstudio.engine.spectra.spectrum import SPEED_OF_LIGHT, Frame, Medium, SpectrumInfo

TELLURIC_MATCH, STELLAR_MATCH = 1.0, 1.5
"""km/s: to name a frame where none is stated. Gravity, convection and blends move a star's lines."""
MISMATCH = 3.0
"""km/s, or half a pixel if that is more: the zero point of a slit spectrograph wanders by as much."""
GROSS_MISMATCH = 2.0
"""Times that. Beyond it, a frame that the tellurics contradict is given up even if no other fits."""
PEAK_SHARE = 0.1
"""Of the correlation peak's width: how well a library of low resolution is brought to rest."""
EARTHS_SPEED = 32.0
"""km/s: the largest barycentric correction, with a margin."""
USUAL_STAR = 20.0
"""km/s. With the disc's dispersion of about 30, a star within this is far likelier than one 83 away."""
_CORRECTED = (Frame.BARYCENTRIC, Frame.HELIOCENTRIC)


@dataclass(frozen=True)
class Verdict:
    medium: Medium | None
    frame: Frame | None
    reason: str = ""
    """What the lines show, if that is news."""
    medium_in_doubt: bool = False


@dataclass(frozen=True, eq=False)
class LineEvidence:
    """Velocities are from the lines' wavelengths in air."""

    info: SpectrumInfo
    tellurics: Tellurics | None
    find_star: Callable[[], tuple[Peak, float] | None]
    """A good peak, and the wavelength at which it was measured. It is costly, so it is asked for last."""
    pixel: float
    """km/s"""
    fixed: Collection[str] = ()
    """Those of "medium" and "frame" that nothing may overrule."""
    vacuum_by_default: bool = False

    def verdict(self) -> Verdict:
        medium, frame = self.info.medium, self.info.frame
        contradicted = medium is not None and self._contradicts(medium, frame)
        if medium and frame and not contradicted:
            return (
                self._likelier_medium()
                if self.vacuum_by_default and not self.tellurics
                else Verdict(medium, frame)
            )
        media = [medium] if medium and "medium" in self.fixed else sorted(Medium, key=lambda m: m != medium)
        frames = (
            [frame]
            if frame and "frame" in self.fixed
            else [frame, Frame.TOPOCENTRIC, Frame.BARYCENTRIC, Frame.REST]
        )
        for other_frame in dict.fromkeys(filter(None, frames)):
            for other in media:
                # A star that moves at 83 km/s looks like one at rest in the other medium.
                may_move = other_frame is Frame.REST and medium not in (None, other)
                is_allowed = not may_move or contradicted or self.vacuum_by_default
                # Where the other medium alone mends it, the stated frame stands.
                if may_move and frame in _CORRECTED and not self._contradicts(other, frame):
                    continue
                if is_allowed and (reason := self._confirmation(other, other_frame, frame is not None)):
                    return Verdict(other, other_frame, reason)
        return self._without_a_match(media, contradicted)

    @cached_property
    def _star(self) -> tuple[Peak, float] | None:
        return self.find_star()

    @cached_property
    def _correction(self) -> float | None:
        correction = remaining_correction(replace(self.info, frame=Frame.TOPOCENTRIC))
        return None if correction is None else correction.velocity

    @property
    def _mismatch(self) -> float:
        return max(MISMATCH, self.pixel / 2)

    def _telluric_offset(self, medium: Medium) -> float | None:
        return self.tellurics and self.tellurics.velocity - _shift_of(medium, self.tellurics.wave)

    def _stellar_offset(self, medium: Medium) -> float | None:
        return None if self._star is None else self._star[0].shift - _shift_of(medium, self._star[1])

    def _miss(self, medium: Medium, frame: Frame | None) -> float | None:
        """How far the lines that mark this frame are from where it would have them."""
        if frame is Frame.REST:
            offset = self._stellar_offset(medium)
        elif (offset := self._telluric_offset(medium)) is not None and frame in _CORRECTED:
            # The stated correction costs nothing, and if the lines bear it out, it is right.
            stated = self.info.berv
            is_borne_out = stated is not None and abs(offset - stated) < TELLURIC_MATCH
            correction = stated if is_borne_out else self._correction
            offset = None if correction is None else offset - correction
        return None if offset is None or frame is None else abs(offset)

    def _tolerance(self, frame: Frame | None) -> float:
        if frame is Frame.REST and self._star:
            return max(self._mismatch, PEAK_SHARE * self._star[0].width)
        return self._mismatch

    def _contradicts(self, medium: Medium, frame: Frame | None) -> bool:
        if frame in _CORRECTED and abs(self._telluric_offset(medium) or 0) > EARTHS_SPEED + self._mismatch:
            return True
        return (self._miss(medium, frame) or 0) > self._tolerance(frame)

    def _confirmation(self, medium: Medium, frame: Frame, is_sought: bool) -> str:
        """Where no frame is stated, any star could match by chance, so the match must be close."""
        if (miss := self._miss(medium, frame)) is None:
            return ""
        if frame is Frame.REST:
            assert self._star is not None
            within = self._tolerance(frame) if is_sought else STELLAR_MATCH
            close = miss < within and 2 * self._star[0].error < within
            return (
                f"the star's lines lie {miss:.1f} km/s from their {medium} rest wavelengths" if close else ""
            )
        if miss >= (self._mismatch if is_sought else TELLURIC_MATCH):
            return ""
        return self._telluric_reason(medium) + (
            ", which is the barycentric correction" if frame in _CORRECTED else ""
        )

    def _telluric_reason(self, medium: Medium) -> str:
        offset = self._telluric_offset(medium)
        return f"the telluric oxygen lines lie {offset:+.1f} km/s from their {medium} wavelengths"

    def _without_a_match(self, media: list[Medium], contradicted: bool) -> Verdict:
        """Tellurics within the Earth's speed still give the medium, unless the star was put to rest."""
        medium, frame = self.info.medium, self.info.frame
        if self.tellurics is None or frame is Frame.REST:
            return Verdict(medium, frame)
        if medium is None or self.vacuum_by_default or contradicted:
            medium = next((m for m in media if abs(self._telluric_offset(m) or 0) < EARTHS_SPEED), medium)
        if medium is None or (medium == self.info.medium and not contradicted):
            return Verdict(medium, frame)
        miss = self._miss(medium, frame)
        # A correction that we computed rests on a time and a position, which a coadd may not have right.
        if frame in _CORRECTED and self.info.berv is None:
            miss = abs(self._telluric_offset(medium) or 0) - EARTHS_SPEED
        is_lost = "frame" not in self.fixed and (miss or 0) > GROSS_MISMATCH * self._mismatch
        return Verdict(medium, None if is_lost else frame, self._telluric_reason(medium))

    def _likelier_medium(self) -> Verdict:
        """Where vacuum is only a default, a star that is slow in air and fast in vacuum casts doubt on it."""
        stated, correction = Verdict(self.info.medium, self.info.frame), remaining_correction(self.info)
        if (
            correction is None
            or "medium" in self.fixed
            or self.info.frame is Frame.REST
            or self._star is None
        ):
            return stated
        in_air, in_vacuum = ((self._stellar_offset(medium) or 0) + correction.velocity for medium in Medium)
        if abs(in_vacuum) < abs(in_air):
            return stated
        reason = f"the star would move at {in_air:+.0f} km/s in air, and at {in_vacuum:+.0f} in vacuum"
        return Verdict(
            Medium.AIR if abs(in_air) < USUAL_STAR else Medium.VACUUM, self.info.frame, reason, True
        )


def _shift_of(medium: Medium, wave: float) -> float:
    """km/s from air."""
    return SPEED_OF_LIGHT * (float(convert(np.array(wave), Medium.AIR, medium)) / wave - 1)
