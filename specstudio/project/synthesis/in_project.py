"""From a plan to a model, in a project: the stack becomes one of its raw files."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from specstudio.engine.errors import InputError
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.psm.build import BuildSettings, models_needed
from specstudio.engine.synthesis.refining import CHECK, TRAIN, USE, RefineSettings, build_settings
from specstudio.engine.table import DataTable
from specstudio.io.grids import GridOptions
from specstudio.io.spectra import write_stack
from specstudio.io.tables import read_table
from specstudio.project.batch import BatchSettings
from specstudio.project.catalogue import Selection, Subset, catalogue, save_subset
from specstudio.project.codec import fingerprint
from specstudio.project.home import home_folder, is_unnamed
from specstudio.project.loading import load_files
from specstudio.project.origins import checksum
from specstudio.project.psm import models
from specstudio.project.psm.point_names import named
from specstudio.project.recipe import Recipe, changed_settings
from specstudio.project.sources import SOURCES
from specstudio.project.store import Project, Shelf
from specstudio.project.synthesis.codes import CodeSettings, make_code, needs_agreement
from specstudio.project.synthesis.computing import Synthesis, duration
from specstudio.project.synthesis.importing import ImportedGrid
from specstudio.project.synthesis.points import chosen_points
from specstudio.project.synthesis.running import Run, StackSettings, run_synthesis


@dataclass(frozen=True)
class SynthesisSetup:
    wavelengths: str = "6100-6200"
    stack: StackSettings = StackSettings(20_000)
    label_ranges: str = "teff=5200:6200, logg=3.8:4.7, feh=-0.5:0.3, vturb=0.7:1.7"
    catalogue: str = ""
    """The path of a table."""
    refining: RefineSettings = RefineSettings(5e-4, 60)
    """Without a target, `most_points` are computed."""


SYNTHESIS_SETUP = Shelf("synthesis_setup", SynthesisSetup)
CODE_SETUP = Shelf("synthesis_code", CodeSettings)
STACK_PREFIX = "computed-"


@dataclass(frozen=True, eq=False)
class Made:
    run: Run
    model: str | None
    """None if the spectra are too few for one."""


def planned_points(setup: SynthesisSetup, progress: Progress = SILENT) -> DataTable:
    table = read_table(Path(setup.catalogue)) if setup.catalogue else None
    return chosen_points(table, setup.label_ranges, setup.refining, progress)


def synthesis_recipe(setup: SynthesisSetup, code: CodeSettings, batch: BatchSettings) -> Recipe:
    """It gives the same stack, from which `psm build` makes the model."""
    plan = {"label_ranges": setup.label_ranges} if setup.label_ranges.strip() else {"choose": True}
    options = (
        {"ranges": setup.wavelengths} | plan | changed_settings(setup.stack, setup.refining, code, batch)
    )
    catalogue = (setup.catalogue,) if setup.catalogue else ()
    return Recipe("psm synthesize", "synthesize_spectra", catalogue, "stack.fits", options)


def grid_recipe(
    paths: Sequence[Path], options: GridOptions, where: str, wavelengths: str, stack: StackSettings
) -> Recipe:
    kept = {name: text for name, text in {"where": where, "ranges": wavelengths}.items() if text.strip()}
    return Recipe(
        "psm grid", "import_grid", (tuple(paths),), "stack.fits", kept | changed_settings(options, stack)
    )


def synthesis_for(setup: SynthesisSetup, code: CodeSettings, progress: Progress = SILENT) -> Synthesis:
    coverage = setup.stack.coverage(setup.wavelengths)
    return Synthesis(make_code(code, coverage.padded, progress), coverage)


def estimate(setup: SynthesisSetup, code: CodeSettings, batch: BatchSettings, each: float | None) -> str:
    """How long a run will take. `each` is the time of a point that has been tried."""
    count, most = setup.refining.most_points, "At most " if setup.refining.target_error else ""
    seconds = synthesis_for(setup, replace(code, atmospheres=None)).seconds(count, batch, each)
    time = "try one to see how long they take" if seconds is None else f"about {duration(seconds)}"
    return f"{most}{count:,} spectra: {time}{' on this machine' if batch.scheduler else ''}."


def _agreed(code: CodeSettings) -> CodeSettings:
    if needs_agreement(code):
        raise InputError("The project's command has not been agreed to on this computer.")
    return code


def try_one_point(setup: SynthesisSetup, code: CodeSettings, progress: Progress = SILENT) -> None:
    """The middle one. Its outcome goes to `progress.partial`."""
    points = planned_points(replace(setup, refining=replace(setup.refining, target_error=1e-3)))
    middle = DataTable({name: np.nanmedian(points[name], keepdims=True) for name in points.numeric_names()})
    synthesis = synthesis_for(setup, _agreed(code), progress)
    run_synthesis(
        synthesis, named(middle), None, RefineSettings(), BatchSettings(1), code.time_limit, progress
    )


def _folders(project: Project) -> list[Path]:
    """Where its stacks go, and where they went before it had a name."""
    own = home_folder("computed")
    if project.path is None or is_unnamed(project.path):
        return [own]
    return [project.path.with_name(f"{project.path.stem} spectra"), own]


def make_model(
    project: Project,
    setup: SynthesisSetup,
    code: CodeSettings,
    batch: BatchSettings,
    progress: Progress = SILENT,
) -> Made:
    """Plan, compute, build and test. The planned points go to `progress.partial`, as does what they give."""
    synthesis, folders = synthesis_for(setup, _agreed(code), progress.part(0, 0.01)), _folders(project)
    progress.partial(points := planned_points(setup, progress.part(0.01, 0.02)))
    stem, labels = f"{STACK_PREFIX}{synthesis.identity[:8]}", points.numeric_names()
    earlier = [path for folder in folders for path in folder.glob(f"{stem}-*.fits")]
    working = _in(folders[0], f"{stem}.fits")
    run = run_synthesis(
        synthesis, points, working, setup.refining, batch, code.time_limit, progress.part(0.02, 0.9), earlier
    )
    subset = _take_in(project, working, fingerprint(run.computed.points), progress.part(0.9, 0.92))
    with project.edit("Compute spectra", undoable=False) as edit:
        edit.log(f"Compute {len(run.computed.points):,} spectra", setup, code)
    if len(run.computed.points) < models_needed(labels, BuildSettings()):
        return Made(run, None)
    training = Selection(subset, f"{USE} == {TRAIN}" if run.rounds else "")
    name, _ = models.add_model(project, training, build_settings(labels), progress.part(0.92, 0.98))
    models.view_model(project, name)
    if run.rounds:
        models.run_test(project, name, Selection(subset, f"{USE} == {CHECK}"), progress.part(0.98, 1))
    return Made(run, name)


def add_grid(project: Project, grid: ImportedGrid, progress: Progress = SILENT) -> str:
    """Load it, and build its model. Returns the model's name."""
    working = _in(_folders(project)[0], f"{STACK_PREFIX}grid.fits")
    write_stack(working, grid.stack, grid.labels)
    subset = _take_in(project, working, fingerprint(grid.stack, grid.labels), progress.part(0, 0.1))
    settings = build_settings(grid.labels.numeric_names())
    name, _ = models.add_model(project, Selection(subset), settings, progress.part(0.1, 1))
    models.view_model(project, name)
    return name


def _in(folder: Path, name: str) -> Path:
    try:
        folder.mkdir(exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {folder}: {error.strerror}.") from error
    return folder / name


def _take_in(project: Project, working: Path, contents: str, progress: Progress) -> str:
    """Load a stack under a name that tells its contents, so that no later run writes over it."""
    path = working.with_stem(f"{working.stem}-{contents[:8]}")
    working.unlink() if path.exists() else working.rename(path)
    report = load_files(project, [path], progress=progress)
    if report.failed:
        raise InputError(str(report))
    sources, table = project.items(SOURCES), catalogue(project)
    digest = checksum(path)
    keys = [key for key, source in sources.items() if source.checksum == digest]
    ids = table["id"][np.isin(table["source"], keys)]
    save_subset(project, name := f"Computed {len(ids):,} ({contents[:4]})", Subset(ids=ids))
    return name


def observed(project: Project) -> DataTable:
    """The spectra that were not computed here."""
    table = catalogue(project)
    return table.take(np.char.find(table["file"], STACK_PREFIX) < 0) if len(table) else table
