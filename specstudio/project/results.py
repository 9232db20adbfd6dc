"""A stored result knows its inputs, says why it is stale, and guards its export."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import ClassVar, Self

from specstudio.engine.errors import InputError
from specstudio.project.store import Project

Inputs = dict[str, str]
"""What a result was computed from: a phrase such as "the labels", and that input's fingerprint.

Fingerprints depend on content alone, so undoing a change makes the result current again.
"""


@dataclass(frozen=True)
class Staleness:
    """Why a result no longer follows from the project. Its text is for the user, its fields for logic."""

    changed: tuple[str, ...] = ()
    problem: str = ""
    """Why its inputs cannot even be found."""
    upstream: "StoredResult | None" = None
    """The result that this one was made from, if that is the one to compute again."""

    def __str__(self) -> str:
        if self.upstream is not None:
            return f"Out of date: so is {self.upstream.title} that this was made from."
        if self.problem:
            return f"Out of date: {self.problem}"
        return f"Out of date, after a change to {' and '.join(self.changed)}."


@dataclass(frozen=True, eq=False)
class StoredResult(ABC):
    title: ClassVar[str] = "the result"
    """Such as "the search"."""
    inputs: Inputs = field(default_factory=dict, kw_only=True)
    """A job takes them before it starts, since the user may edit while it runs."""

    @abstractmethod
    def present_inputs(self, project: Project) -> Inputs:
        """Its own inputs as they are now, and nothing else: other spectra and labels may come and go."""

    def made_from(self, project: Project) -> Iterable["StoredResult"]:
        """The results that it rests on."""
        return ()

    def staleness(self, project: Project) -> Staleness | None:
        for earlier in self.made_from(project):
            if earlier.staleness(project):
                return Staleness(upstream=earlier)
        try:
            now = self.present_inputs(project)
        except InputError as error:
            return Staleness(problem=str(error))
        changed = tuple(name for name in self.inputs | now if self.inputs.get(name) != now.get(name))
        return Staleness(changed) if changed else None

    def for_export(self, project: Project) -> Self:
        """Every road by which a result leaves the project goes through here."""
        if staleness := self.staleness(project):
            raise InputError(f"{staleness} Bring {self.title} up to date first.")
        return self
