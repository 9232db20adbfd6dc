"""Format 1's searches, verdicts and temperatures."""

from specstudio.project.store import OldRecords, Project


def migrate(old: OldRecords, project: Project) -> None:
    """Their records are the same in both formats."""
