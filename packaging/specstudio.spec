"""The PyInstaller recipe. build.py runs it in a clean environment."""

import sys
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules

analysis = Analysis(
    [str(Path(SPECPATH).parent / "specstudio" / "__main__.py")],
    # Panels, commands and demos are imported by name, where PyInstaller cannot see them.
    hiddenimports=collect_submodules("specstudio"),
    # Two scripts are run by another Python, so they must be there as files.
    datas=collect_data_files("specstudio")
    + collect_data_files("specstudio", include_py_files=True, includes=["**/pysme_worker.py"])
    + collect_data_files("specstudio.resources", include_py_files=True, includes=["example_code.py"]),
    excludes=["tkinter", "PySide6.QtQml", "PySide6.QtQuick", "PySide6.QtDesigner"],
)
executable = EXE(
    PYZ(analysis.pure),
    analysis.scripts,
    exclude_binaries=True,
    name="specstudio",
    icon=None if sys.platform == "linux" else str(Path(workpath).parent / "icon.png"),
)
folder = COLLECT(executable, analysis.binaries, analysis.datas, name="specstudio")
if sys.platform == "darwin":
    BUNDLE(folder, name="specstudio.app", icon=str(Path(workpath).parent / "icon.png"))
