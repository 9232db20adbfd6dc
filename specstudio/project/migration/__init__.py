"""Bringing a project of format 1 to the present format. A shelf that no step takes is kept as it is."""

from specstudio.project.migration import catalogue, cepheids, psm, relations
from specstudio.project.store import OldRecords, Project

# In the order of the work, so that each step can use the project's functions on what came before it.
_AREAS = (catalogue, cepheids, psm, relations)


def migrate(old: OldRecords, project: Project) -> None:
    for area in _AREAS:
        area.migrate(old, project)
