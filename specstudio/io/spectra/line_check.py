"""Medium and frame from the positions of well-known lines, where these leave no real doubt."""

from specstudio.engine.spectra.known_lines import OXYGEN_B_LINES, STRONG_STELLAR_LINES, line_velocity
from specstudio.engine.spectra.spectrum import Frame, Medium, Spectrum
from specstudio.io.spectra.contents import Contents

_MEDIUM_SHIFT = {Medium.AIR: 0.0, Medium.VACUUM: 83.0}
"""km/s from the air wavelengths, within 0.5 from 5000 to 9000 Å."""
_AT_REST = 1.5
"""km/s: what gravity, convection and blends can do to a star's strong lines. Oxygen lines get half."""
_EARTHS_ORBIT = 32.0
"""km/s: the largest barycentric correction, with a margin."""


def settle_from_lines(contents: Contents, spectrum: Spectrum) -> None:
    """Assume what the lines show. Air and vacuum lie 83 km/s apart, and the Earth moves at 30 at most."""
    info = contents.info
    star = line_velocity(spectrum, STRONG_STELLAR_LINES) if info.frame in (None, Frame.REST) else None
    oxygen = None if contents.shifted or info.frame == Frame.REST else line_velocity(spectrum, OXYGEN_B_LINES)
    for frame, velocity, within, lines in (
        (Frame.TOPOCENTRIC, oxygen, _AT_REST / 2, "the telluric oxygen"),
        (Frame.REST, star, _AT_REST, "strong stellar"),
        (None, oxygen, _EARTHS_ORBIT, "the telluric oxygen"),
    ):
        for medium in [info.medium] if info.medium else Medium:
            if velocity is not None and abs(offset := velocity - _MEDIUM_SHIFT[medium]) < within:
                reason = f"{lines} lines lie {offset:+.1f} km/s from their {medium} wavelengths"
                contents.assume(reason, medium=medium, frame=frame)
                return
