"""Adding files of spectra to a project, reading them again in another way, and removing spectra."""

import threading
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby
from operator import itemgetter
from pathlib import Path

import numpy as np

from specstudio.engine.arrays import Bools, Ints
from specstudio.engine.errors import InputError
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.table import DataTable
from specstudio.io.spectra import ReadOptions, column_choices, search_paths
from specstudio.project.batch.sharing import map_on_workers
from specstudio.project.catalogue import ENTRIES, NO_IDS, entries, positions
from specstudio.project.codec import fingerprint
from specstudio.project.examining import Examined, examine
from specstudio.project.identity import carried_over, roster_from, roster_of
from specstudio.project.notices import (
    Told,
    by_topic,
    notices_of_refusal,
    passed_over,
)
from specstudio.project.origins import Origin, counted, distinct_names, open_origin
from specstudio.project.sources import (
    FAILURES,
    SOURCES,
    FailedFile,
    RawFile,
    first_id,
    locate,
    location_of,
    source_paths,
)
from specstudio.project.store import Edit, Project
from specstudio.project.threads import attempt

# Each change here rewrites the list of spectra, so two at once would lose one of them.
_ONE_AT_A_TIME = threading.Lock()
_MOST_REMARKS = 6


@dataclass(frozen=True)
class LoadReport:
    n_spectra: int
    """How many were added."""
    repeated: tuple[Origin, ...]
    """Files whose contents the project held already."""
    failed: dict[Origin, str]
    n_gone: int = 0
    """Spectra that are no longer in their files, or cannot be known again there."""
    told: Told = field(default_factory=dict)
    skipped: tuple[Path, ...] = ()
    """The folders' files that do not look like spectra."""

    @property
    def needs_attention(self) -> bool:
        return bool(self.failed or self.n_gone or self.told or self.skipped)

    def __str__(self) -> str:
        """The gist, and then a line for each remark, under the files that it is about."""
        lines = (
            [f"Could not read {_files([*self.failed])}. {next(iter(self.failed.values()))}"]
            if self.failed
            else []
        )
        if self.n_gone:
            lines.append(
                f"{self.n_gone:,} earlier spectra were not found again, and are gone with their labels."
            )
        if self.repeated:
            lines.append(f"Passed over {_files(self.repeated)}, already loaded.")
        lines.append(passed_over([path.name for path in self.skipped]))
        if any(notice.is_doubt for notice in self.told):
            lines.append("The Data panel has a question about how to read some of them.")
        remarks = [
            (counted(names), notice.text) for notice, names in self.told.items() if not notice.is_doubt
        ]
        for files, own in groupby(remarks[:_MOST_REMARKS], itemgetter(0)):
            texts = [text for _, text in own]
            heading = f"{len(texts)} remarks on {files}:" if texts[1:] else f"{files}:"
            lines.append(("\n• " if texts[1:] else " ").join([heading, *texts]))
        if len(remarks) > _MOST_REMARKS:
            lines.append(f"There are {len(remarks) - _MOST_REMARKS:,} more remarks.")
        return " ".join([f"Loaded {self.n_spectra:,} spectra.", "\n".join(filter(None, lines))]).strip()


def _files(origins: Sequence[Origin]) -> str:
    return counted([origin.name for origin in origins])


@dataclass(frozen=True, eq=False)
class _Read:
    key: str
    source: RawFile
    rows: DataTable
    arrived: Bools
    """Which of the rows the file did not hold before."""


def _placed(project: Project, file: Examined, key: str | None) -> _Read:
    digest, count = file.digest, len(file.rows)
    # The file that first had these contents may have been rewritten since, and keeps their key.
    key = key or (fingerprint(digest, str(file.origin)) if project.get(SOURCES, digest) else digest)
    ids, earlier, roster = _identify(project, key, file)
    location = location_of(project, file.origin, digest)
    source = RawFile(
        location,
        digest,
        file.options,
        file.format,
        file.assumptions,
        file.coarsest,
        roster,
        file.notices,
        file.companions,
    )
    own = {"id": ids, "source": np.full(count, key), "reading": np.full(count, file.reading)}
    return _Read(key, source, DataTable(own | file.rows.columns, file.rows.units), ~np.isin(ids, earlier))


def _identify(project: Project, key: str, file: Examined) -> tuple[Ints, Ints, DataTable | None]:
    """The ids of a file's spectra, those of the spectra that it held when last read, and its roster."""
    known, numbers = project.get(SOURCES, key), np.arange(len(file.rows))
    if known is None or (known.checksum == file.digest and known.roster is None):
        ids = first_id(key) + numbers
        return ids, NO_IDS if known is None else ids, file.roster and file.roster.with_columns({"id": ids})
    old = known.roster or roster_from(entries(project).take(entries(project)["source"] == key))
    new = file.roster or roster_of(open_origin(file.origin, file.options))
    earlier = old["id"][old["source_row"] >= 0]
    if known.checksum == file.digest and len(earlier) == len(numbers):
        gone = old.take(old["source_row"] < 0)
        return earlier, earlier, DataTable.concatenate([new.with_columns({"id": earlier}), gone])
    unused = first_id(fingerprint(key, file.digest, len(old))) + numbers
    roster = carried_over(old, new.with_columns({"id": unused}))
    return roster["id"][: len(numbers)], earlier, roster


def load_files(
    project: Project, paths: Iterable[Path], options: ReadOptions = ReadOptions(), progress: Progress = SILENT
) -> LoadReport:
    """Add files and folders. A bad file is listed with its reason; one already there is passed over."""
    files, skipped = search_paths(paths)
    if not files:
        raise InputError(
            f"No spectra were found there. {passed_over([path.name for path in skipped])}".strip()
        )
    return replace(load_origins(project, dict.fromkeys(files, options), progress), skipped=tuple(skipped))


def read_again(
    project: Project, options: Mapping[Origin, ReadOptions], progress: Progress = SILENT
) -> LoadReport:
    """Read files, loaded or failed, with the user's corrections. Their spectra keep their labels."""
    return load_origins(project, options, progress, again=True)


def load_origins(
    project: Project,
    options: Mapping[Origin, ReadOptions],
    progress: Progress,
    *,
    again: bool = False,
    lasting: bool = True,
) -> LoadReport:
    progress.report(0, "Reading files")
    with _ONE_AT_A_TIME:
        keys, sources = source_paths(project), project.items(SOURCES)
        places = {origin: origin.resolve() if isinstance(origin, Path) else origin for origin in options}
        # Opening a file a second time must not undo the user's corrections.
        wanted = [
            (origin, given if again or places[origin] not in keys else sources[keys[places[origin]]].options)
            for origin, given in options.items()
        ]
        on_disk = all(isinstance(origin, Path) for origin in options)
        files = map_on_workers(
            partial(examine, lasting=lasting), wanted, progress.part(0, 0.9), processes=on_disk
        )
        results = {
            origin: file if isinstance(file, InputError) else attempt(_placed, project, file, keys.get(place))
            for (origin, place), file in zip(places.items(), files, strict=True)
        }
        failed = {it: getattr(r, "reason", str(r)) for it, r in results.items() if isinstance(r, InputError)}
        notices = {
            it: r.source.notices if isinstance(r, _Read) else notices_of_refusal(r)
            for it, r in results.items()
        }
        with project.edit("Read files again" if again else "Load spectra") as edit:
            for origin, place in places.items():
                if origin in failed and isinstance(origin, Path):
                    record = FailedFile(
                        failed[origin], options[origin], column_choices(origin), notices[origin]
                    )
                    edit.put(FAILURES, record, str(place))
                elif project.get(FAILURES, str(place)):
                    edit.delete(FAILURES, str(place))
            fresh, repeated = _take_in(
                project, edit, {it: r for it, r in results.items() if isinstance(r, _Read)}, again
            )
            old = entries(project)
            merged = _with_rows(old, fresh, sources, add_removed=not again) if fresh else old
            edit.put(ENTRIES, merged)
            edit.log(f"Read {len(results):,} files", *dict.fromkeys(options.values()))
            progress.report(1)
    n_added = int(np.count_nonzero(~np.isin(merged["id"], old["id"])))
    told = by_topic((origin.name, own) for origin, own in notices.items())
    return LoadReport(n_added, tuple(repeated), failed, len(old) + n_added - len(merged), told)


def _take_in(
    project: Project, edit: Edit, results: Mapping[Origin, _Read], again: bool
) -> tuple[list[_Read], list[Origin]]:
    """Store the sources that bring something new. Returns those, and the origins that are only repeats."""
    sources, held = project.items(SOURCES), Counter(entries(project)["source"].tolist())
    known = {source.checksum: key for key, source in sources.items()}
    fresh, repeated = [], []
    for origin, result in results.items():
        key = known.get(result.source.checksum)
        if key is None or (key == result.key and key in sources and (again or held[key] < len(result.rows))):
            fresh.append(result)
            known[result.source.checksum] = result.key
            edit.put(SOURCES, result.source, result.key)
        else:
            repeated.append(origin)
            if key in sources and not locate(project, sources[key])[0].is_file():
                edit.put(SOURCES, replace(sources[key], location=result.source.location), key)
    return fresh, repeated


def _with_rows(
    old: DataTable, fresh: Sequence[_Read], sources: dict[str, RawFile], *, add_removed: bool
) -> DataTable:
    """Rows that are read again keep their places; new ones go last."""
    new = DataTable.concatenate([read.rows for read in fresh])
    if not add_removed:
        new = new.take(np.isin(new["id"], old["id"]) | np.concatenate([read.arrived for read in fresh]))
    untouched = positions(np.array([read.key for read in fresh]), old["source"]) < 0
    merged = DataTable.concatenate([old.take(untouched), new])
    sources = sources | {read.key: read.source for read in fresh}
    files = np.array(distinct_names([source.location.absolute for source in sources.values()]))
    merged = merged.with_columns({"file": files[positions(np.array(list(sources)), merged["source"])]})
    places = positions(old["id"], merged["id"])
    return merged.take(np.argsort(np.where(places < 0, len(old), places), kind="stable"))


def remove_spectra(project: Project, ids: Ints) -> None:
    """Take spectra out of the project. Their files are not touched."""
    with _ONE_AT_A_TIME:
        old = entries(project)
        kept = old.take(~np.isin(old["id"], ids))
        with project.edit(f"Remove {len(old) - len(kept):,} spectra") as edit:
            edit.put(ENTRIES, kept)
            for key in set(old["source"].tolist()) - set(kept["source"].tolist()):
                edit.delete(SOURCES, key)


def forget_failures(project: Project) -> None:
    with project.edit("Clear the list of failed files") as edit:
        for key in project.keys(FAILURES):
            edit.delete(FAILURES, key)
