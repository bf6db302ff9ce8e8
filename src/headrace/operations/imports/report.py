"""What an import tells its user."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from headrace.connectors.base import UNCHOSEN
from headrace.importers.estate import Estate
from headrace.importers.exports import Skipped
from headrace.model.errors import counted
from headrace.model.parameters import REFERENCE
from headrace.model.project import Project
from headrace.operations.imports.verdicts import ImportedJob
from headrace.operations.pages import Section, page

REPORT_FILE = "import-report.html"


@dataclass(frozen=True)
class Blocker:
    cause: str
    jobs: list[str]


@dataclass(frozen=True)
class ImportedConnection:
    name: str
    type: str
    to_fill_in: list[str]
    """The settings that the export does not have."""
    secrets: list[str]
    """Those that are not set yet."""


@dataclass(frozen=True)
class Report:
    jobs: list[ImportedJob]
    blockers: list[Blocker]
    """The one that blocks the most jobs comes first."""
    connections: list[ImportedConnection]
    definitions: list[str]
    """The table definitions, parameter sets and functions."""
    kept: list[str]
    """Files that someone had edited, and that were left as they are."""
    skipped: list[Skipped]

    @property
    def summary(self) -> str:
        ready = sum(job.status == "ready" for job in self.jobs)
        verb = "is" if 1 in (ready, len(self.jobs)) else "are"
        return f"{ready:,} of {counted(len(self.jobs), 'job')} {verb} ready."

    def page(self) -> str:
        return page("Import report", self.summary, [*self.overview(), *self.details()])

    def overview(self) -> Iterator[Section]:
        yield Section(
            "What blocks the rest",
            ("Jobs", "Cause", "First job"),
            [(str(len(each.jobs)), each.cause, each.jobs[0]) for each in self.blockers],
        )
        yield Section(
            "Connections to check in headrace.yaml",
            ("Connection", "Type", "Settings to fill in", "Secrets to set"),
            [
                (c.name, c.type, ", ".join(c.to_fill_in), ", ".join(c.secrets))
                for c in self.connections
            ],
        )
        yield Section(
            "Saved state to set before the first run",
            ("File", "What"),
            [(job.file, each) for job in self.jobs for each in job.to_set],
        )
        yield Section("Edited files that were kept", ("File",), [(path,) for path in self.kept])
        yield Section(
            "Files that were not imported",
            ("File", "Reason"),
            [(each.file, each.reason) for each in self.skipped],
        )

    def details(self) -> Iterator[Section]:
        yield Section(
            "Jobs",
            ("Job", "Status", "File", "Problems"),
            [
                (j.name, j.status.replace("_", " "), j.file, "\n".join(j.problems))
                for j in self.jobs
            ],
        )
        yield Section(
            "Rows that are dropped or altered, as in the old job",
            ("Job", "Where"),
            [(job.name, "\n".join(job.losses)) for job in self.jobs if job.losses],
        )
        yield Section(
            "Where the result may differ from the old job's",
            ("Job", "Where"),
            [(job.name, "\n".join(job.differences)) for job in self.jobs if job.differences],
        )


def report_of(estate: Estate, jobs: list[ImportedJob], kept: list[str], project: Project) -> Report:
    blocked: dict[str, list[str]] = {}
    for job in jobs:
        for cause in job.causes:
            blocked.setdefault(cause, []).append(job.name)
    blockers = sorted(map(Blocker, blocked, blocked.values()), key=lambda each: -len(each.jobs))
    connections = list(_connections(estate, project.access.secrets.names()))
    return Report(jobs, blockers, connections, list(estate.shared), kept, estate.skipped)


def _connections(estate: Estate, set_secrets: Iterable[str]) -> Iterator[ImportedConnection]:
    known = set(set_secrets)
    for name in estate.used_connections:
        settings = estate.connections[name]
        references = [
            (key, *(match[1] or "").partition(":")[::2])
            for key, value in settings.items()
            for match in REFERENCE.finditer(str(value))
        ]
        yield ImportedConnection(
            name,
            str(settings.get("type")),
            ["type"] * (settings.get("type") == UNCHOSEN)
            + [key for key, kind, _ in references if kind == "env"],
            [secret for _, kind, secret in references if kind == "secret" and secret not in known],
        )
