"""The manual's pictures, which packaging/screenshots.py asks for by naming a folder."""

import os
from pathlib import Path

FOLDER = os.environ.get("SPECSTUDIO_SCREENSHOTS")


def take_picture(app, name):
    app.settle()
    assert app.window.size().toTuple() == (1280, 720)
    assert not app.window.messages.text("error")
    if FOLDER:
        app.window.messages.clear("hint", "saved")
        app.screenshot(Path(FOLDER, f"{name}.png"))
