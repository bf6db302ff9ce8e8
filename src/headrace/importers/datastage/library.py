"""The jobs of one import, which call each other and share parameter sets."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import TypeVar

from headrace.importers.datastage.columns import declarations
from headrace.importers.datastage.model import Assets, Job, ParameterSet
from headrace.importers.datastage.parameters import Parameters, default_of, is_secret
from headrace.importers.drafts import literal
from headrace.importers.estate import Estate
from headrace.importers.exports import closeness
from headrace.importers.properties import Unconvertible

Named = TypeVar("Named", Job, ParameterSet)


class Library:
    def __init__(self, assets: Assets, estate: Estate) -> None:
        self.assets = assets
        self.estate = estate
        self.drafts = {
            job: estate.draft(
                "sequence" if job.kind == "sequence" else "flow", job.name, job.origin, job.folder
            )
            for job in _with_local_containers(assets.jobs)
        }
        self.stage_names = {
            job: {stage: draft.reserve(stage.name) for stage in job.stages}
            for job, draft in self.drafts.items()
            if job.kind != "sequence"
        }
        self._parameters: dict[Job, Parameters] = {}

    def job_named(self, name: str, near: Job, *, is_container: bool = False) -> Job | None:
        jobs = [job for job in self.assets.jobs if (job.kind == "container") == is_container]
        return _nearest(name, jobs, near)

    def set_named(self, name: str, near: Job) -> ParameterSet | None:
        return _nearest(name, self.assets.parameter_sets, near)

    def parameters(self, job: Job) -> Parameters:
        if job not in self._parameters:
            self._parameters[job] = Parameters(job, lambda name: self.set_named(name, job))
        return self._parameters[job]

    def share_definitions(self) -> None:
        for table in self.assets.tables:
            # No job depends on a definition, since each link has its own copy of the columns.
            with suppress(Unconvertible):
                keys = [column.name for column in table.columns if column.is_key]
                content = {"columns": declarations(table.columns), "keys": keys}
                if table.columns:
                    self.estate.share("tables", table.name, {k: v for k, v in content.items() if v})
        for each in self.assets.parameter_sets:
            self._share_values(each)

    def _share_values(self, found: ParameterSet) -> None:
        used = (each for job in self.drafts for each in self.parameters(job).all.values())
        secrets = {each.name for each in used if each.type == "encrypted"}
        defaults = {
            each.name: default_of(each)
            for each in found.parameters
            if each.type != "encrypted"
            if not is_secret(each.name) and f"{found.name}.{each.name}" not in secrets
        }
        variants = {f"{found.name}_{name}": given for name, given in found.value_sets.items()}
        for name, given in {found.name: {}, **variants}.items():
            values = {
                f"{found.name}.{member}": literal(value)
                for member, default in defaults.items()
                if (value := given.get(member, default)) is not None
            }
            if values:
                self.estate.share("parameters", name, {"parameters": values})


def _with_local_containers(jobs: Iterable[Job]) -> Iterator[Job]:
    for job in jobs:
        yield from _with_local_containers(stage.inside for stage in job.stages if stage.inside)
        yield job


def _nearest(name: str, known: Sequence[Named], job: Job) -> Named | None:
    """Exports of several projects may use one name."""
    found = (each for each in known if each.name == name)
    return max(found, key=lambda each: closeness(each.origin, job.origin), default=None)
