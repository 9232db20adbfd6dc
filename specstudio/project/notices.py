"""What the user must hear about files that were read: said once, however many files it holds for."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from specstudio.engine.errors import InputError, note
from specstudio.io.spectra import Doubt, ReadOptions, SpectrumFile
from specstudio.project.origins import counted
from specstudio.project.own_labels import own_labels

_MOST_NOTES = 12
"""Many stacks may each have remarks of their own."""


@dataclass(frozen=True)
class Notice:
    topic: str
    """Notices of one topic are told together. A doubt's is the field of `ReadOptions` that settles it."""
    text: str
    is_doubt: bool = False


Told = dict[Notice, list[str]]
"""The first notice of each topic, and the names of all the files that it holds for."""


def notices_of(file: SpectrumFile, options: ReadOptions) -> tuple[Notice, ...]:
    return (
        *(Notice(str(doubt), cause, True) for doubt, cause in file.doubts.items()),
        *(Notice(topic, text) for topic, text in file.warnings.items()),
        *(Notice(text, text) for text in (file.labels.remarks if file.labels else ())),
        *(Notice(f"own labels {n}", text) for n, text in enumerate(own_labels(file, options).remarks)),
    )


def notices_of_refusal(error: InputError) -> tuple[Notice, ...]:
    doubt = getattr(error, "doubt", None)
    return (Notice(str(doubt), "", True),) if doubt else ()


def by_topic(files: Iterable[tuple[str, Iterable[Notice]]]) -> Told:
    firsts: dict[tuple[str, bool], Notice] = {}
    told: dict[Notice, dict[str, None]] = {}
    for name, notices in files:
        for notice in notices:
            told.setdefault(firsts.setdefault((notice.topic, notice.is_doubt), notice), {})[name] = None
    return {notice: list(told[notice]) for notice in sorted(told, key=lambda notice: not notice.is_doubt)}


def sentence(notice: Notice, names: Sequence[str]) -> str:
    question = Doubt(notice.topic).meaning if notice.is_doubt else ""
    return " ".join(filter(None, (f"{counted(names)}:", notice.text, question)))


def note_all(told: Told) -> None:
    for notice, names in list(told.items())[:_MOST_NOTES]:
        note(sentence(notice, names) + f" Give --{notice.topic.replace('_', '-')}." * notice.is_doubt)
    if len(told) > _MOST_NOTES:
        note(f"There are {len(told) - _MOST_NOTES:,} more such remarks on the files.")


def passed_over(names: Sequence[str]) -> str:
    kind = "files that do not look like spectra" if names[1:] else "file that does not look like a spectrum"
    return f"Passed over {len(names):,} {kind}: {counted(names)}." if names else ""
