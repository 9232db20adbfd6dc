"""What people come to do, and the panels that each task leads through."""

from dataclasses import dataclass

from specstudio.gui.panels import PANELS


@dataclass(frozen=True, eq=False)
class Task:
    name: str
    promise: str
    """What to give it and what comes out, for the first screen."""
    home: str
    """The first of the panels that exist for this task. The rail has the task's name above it."""
    advice: dict[str, str]
    """What to do in each panel, in order. Files that are dropped on the task go to the first."""
    takes_tables: bool = False
    """Whether dropped tables go to `home` instead."""

    @property
    def steps(self) -> list[str]:
        return [name for name in self.advice if name in PANELS]


_EXPLORE = "Plot the results against anything, find the odd stars, and export a subset."
_LABELLED = "Load spectra of stars whose labels you know, then the table that holds the labels."

TASKS = {
    task.name: task
    for task in (
        Task(
            "Parameters for my spectra",
            "Teff, log g and [Fe/H] of F, G and K stars, from their raw spectra.",
            "Thermometer",
            {"Thermometer": "Open or drop spectra, and read each one's flags.", "Explore": _EXPLORE},
        ),
        Task(
            "Abundances",
            "From one star's spectrum, by computing spectra around it. It takes a few minutes.",
            "Synthesis",
            {"Synthesis": "Open or drop a spectrum, make a model for it, tick the elements, and compute."},
        ),
        Task(
            "Calibrate a thermometer",
            "From spectra of known Teff to flux ratios that you vet and publish.",
            "Relations",
            {
                "Data": _LABELLED,
                "Relations": "Search, vet the relations, measure their accuracy, and export them.",
                "Thermometer": "Choose this project's relations, and measure other spectra with them.",
                "Explore": _EXPLORE,
            },
        ),
        Task(
            "Cepheids",
            "From spectra and published curves to phases, distances and Teff.",
            "Phase",
            {
                "Data": "Load the Cepheids' spectra. For periods and distances alone, skip this.",
                "Phase": "Load each star's published curves, measure the velocities, and accept the shifts.",
                "Relations": "Search for ratios that follow these temperatures, vet them, and export them.",
                "Thermometer": "Choose this project's relations, and measure spectra with them.",
            },
            takes_tables=True,
        ),
        Task(
            "Spectral models",
            "Build a polynomial model from labelled spectra, or load one, and fit stars with it.",
            "Model",
            {
                "Model": "Open spectra with known labels and build a model, or load one. Then test it.",
                "Fit": "Open or drop the spectra to fit. Watch one star, then fit all.",
                "Explore": _EXPLORE,
            },
        ),
    )
}
