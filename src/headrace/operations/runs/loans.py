"""Personal credentials that users lend to jobs.

Any developer can edit a job's file, so the agreement is kept apart. It covers one version with
its parameters, environment and overrides; a change to any of them needs a new one.
"""

from headrace.operations.errors import Forbidden
from headrace.operations.home import Home
from headrace.operations.metadata.schema import LOANS
from headrace.operations.people import grants, users
from headrace.operations.people.roles import Role
from headrace.operations.projects import ProjectRecord
from headrace.operations.runs.orders import Options
from headrace.state.history import Run


def may_lend(order: Run, user: users.User) -> bool:
    return Options.of(order).credentials == user.name or user.role is Role.ADMIN


def lend(home: Home, project: ProjectRecord, order: Run) -> None:
    options = Options.of(order)
    user = users.find(home, options.credentials or "", ("credentials",))
    key = {"project_id": project.id, "job": order.job}
    with home.metadata.writing() as db:
        db.execute(LOANS.delete().filter_by(**key))
        db.execute(LOANS.insert().values(user_id=user.id, terms=options.terms, **key))


def withdraw(home: Home, project: ProjectRecord, job: str) -> None:
    with home.metadata.writing() as db:
        db.execute(LOANS.delete().filter_by(project_id=project.id, job=job))


def lender(home: Home, project: ProjectRecord, order: Run) -> users.User | None:
    """The user whose credentials an order runs with. Raises unless that is allowed now."""
    options, at = Options.of(order), ("credentials",)
    if options.credentials is None:
        return None
    user = users.find(home, options.credentials, at)
    if not grants.rights(home, user, project).may(Role.OPERATOR, order.flow):
        message = f"{user.name} may not run {order.flow}, so those credentials cannot be used."
        raise Forbidden(message, at=at)
    if order.job is None:
        return user
    key = {"project_id": project.id, "job": order.job, "user_id": user.id, "terms": options.terms}
    with home.metadata.reading() as db:
        if db.execute(LOANS.select().filter_by(**key)).first():
            return user
    raise Forbidden(
        f"{user.name} has not lent credentials to job {order.job} with this version and these "
        f"values. {user.name} or an admin must approve it.",
        "needs-approval",
        at,
    )
