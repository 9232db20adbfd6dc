"""What a demo project tells a newcomer."""

from dataclasses import dataclass

from specstudio.project.store import Project, Shelf


@dataclass(frozen=True)
class Guide:
    notice: str
    """Always on view, such as "Simulated data"."""
    hints: dict[str, str]
    """A short hint for each panel on the tour, by the panel's name, in the order of the tour."""


GUIDE = Shelf("guide", Guide)


def notice_of(project: Project | None) -> dict[str, str]:
    """For the metadata of an exported table, so that a demo's numbers do not pass for real ones."""
    guide = None if project is None else project.get(GUIDE)
    return {"notice": guide.notice} if guide else {}
