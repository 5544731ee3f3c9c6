"""`accept`, `approve` and `reparse --accept` as jobs, for the Launchpad of the Dagster UI."""

from collections.abc import Callable, Iterator
from datetime import date
from typing import Any

import dagster as dg
from pydantic import Field

from scrapegate.errors import UsageError
from scrapegate.pipeline_assets.defs.events import Event
from scrapegate.pipeline_assets.defs.execution import Work, execute, refresh_file
from scrapegate.pipeline_assets.defs.names import DECISION_OPS, Names, identifier
from scrapegate.pipeline_assets.defs.step import Step, plain_failures, project_of
from scrapegate.pipeline_assets.operations.accepting import plan_acceptance, record_acceptance
from scrapegate.pipeline_assets.operations.review import accept_edit, approve_template, archived_days
from scrapegate.pipeline_assets.stages.run import GATE_STAGES, REPARSE_STAGES
from scrapegate.wording import counted, listed


class DecisionConfig(dg.Config):
    source: str = Field(description="The source's name.")
    who: str = Field(description="Your name, for the record.")
    reason: str = Field(description="Why, for the record.")


class AcceptConfig(DecisionConfig):
    tile: str | None = Field(default=None, description="The tile that is held.")
    tiles: list[str] = Field(default=[], description="Several tiles.")
    cause: str | None = Field(
        default=None, description="A cause, such as volume.fall: all the tiles that it holds."
    )
    day: str | None = Field(
        default=None, description="The day, as YYYY-MM-DD. By default, each tile's latest."
    )
    dry_run: bool = Field(default=False, description="Only log what would be published.")


class ApproveConfig(DecisionConfig):
    template: str = Field(description="The ids that the `templates` check gives, separated by spaces.")


def _refuse_blanks(config: DecisionConfig) -> None:
    needed = ("who",) if isinstance(config, ApproveConfig) else ("who", "reason")
    blank = [name for name in needed if not getattr(config, name).strip()]
    if blank and not (isinstance(config, AcceptConfig) and config.dry_run):
        raise UsageError(
            'A decision is recorded with who took it and why. Click "Open in Launchpad", '
            f"fill in {' and '.join(blank)}, and launch it again."
        )


def _accept(step: Step, config: AcceptConfig) -> list[Work]:
    try:
        day = date.fromisoformat(config.day) if config.day else None
    except ValueError:
        raise UsageError(f"day is {config.day!r}. Write it like 2026-11-09.") from None
    tiles, causes = (
        [each for each in (config.tile, *config.tiles) if each],
        [config.cause] if config.cause else [],
    )
    plan = plan_acceptance(step.project, [step.source], tiles, causes, day, config.dry_run)
    for new in (each.preview() for each in plan.days):
        step.context.log.info(
            f"{new.tile}, {new.day}: {counted(new.rows, 'row')} in place of {new.published_rows:,}, with {new.added:,} "
            f"added, {new.removed:,} removed and {new.changed:,} changed. It waives {listed(new.waived, 5)}."
        )
    for tile in plan.left:
        step.context.log.warning(f"{tile.tile} stays held, by {tile.cause}.")
    if config.dry_run:
        return []
    to_judge = record_acceptance(step.project, plan, config.who, config.reason)[step.source.name]
    return [Work(each.tiles, each.days, GATE_STAGES) for each in to_judge]


def _approve(step: Step, config: ApproveConfig) -> list[Work]:
    waiting = approve_template(
        step.project, step.source, config.template.split() or [""], config.who, config.reason
    )
    if not waiting.days:
        refresh_file(step)
    return [Work(waiting.tiles, waiting.days, GATE_STAGES)] if waiting.days else []


def _accept_edit(step: Step, config: DecisionConfig) -> list[Work]:
    archived = {tile: days for tile, days in archived_days(step.project, step.source).items() if days}
    if not archived:
        raise UsageError(
            f"Nothing is archived for {step.source.name} yet, so there is nothing to read again."
        )
    accept_edit(step.project, step.source, config.who, config.reason)
    return [Work(list(archived), sorted({day for each in archived.values() for day in each}), REPARSE_STAGES)]


def decision_jobs(names: Names) -> list[dg.JobDefinition]:
    return [
        _job(
            names,
            "accept",
            _accept,
            AcceptConfig(source="", tile="", who="", reason=""),
            "Publishes held days whose change is real, and lets such a change pass from now on.",
        ),
        _job(
            names,
            "approve",
            _approve,
            ApproveConfig(source="", template="", who="", reason=""),
            "Approves a page layout that has been reviewed, and releases its records.",
        ),
        _job(
            names,
            "accept_edit",
            _accept_edit,
            DecisionConfig(source="", who="", reason=""),
            "Lets an edited source file change published values, and re-parses every day.",
        ),
    ]


def _job(
    names: Names,
    name: str,
    decide: Callable[[Step, Any], list[Work]],
    blank: DecisionConfig,
    description: str,
) -> dg.JobDefinition:
    """`decide` records the decision, and returns what must then run. The Launchpad opens on `blank`."""
    op_name, config_type = names.shared(DECISION_OPS[name]), type(blank)

    @dg.op(
        name=op_name,
        out={},
        config_schema=config_type.to_config_schema().as_field(),
        required_resource_keys={names.resource_key},
    )
    def take_decision(context: dg.OpExecutionContext) -> Iterator[Event]:
        project, config = project_of(context, names), config_type(**context.op_config)
        # The UI shows `book-shop` as `book__shop`.
        shown = {
            each: name for name in project.source_files() for each in (identifier(name), names.group(name))
        }
        source = config.source if config.source in project.source_files() else shown.get(config.source)
        with plain_failures():
            step = Step(context, names, project, project.source(source or config.source))
            _refuse_blanks(config)
            work = decide(step, config)
        failures = []
        for each in work:
            try:
                yield from execute(context, names, project, step.source.name, each)
            except dg.Failure as failure:
                failures.append(failure)
        if failures:
            raise failures[0]

    @dg.job(
        name=names.shared(name),
        description=description,
        config={"ops": {op_name: {"config": blank.model_dump(exclude_unset=True)}}},
        executor_def=dg.in_process_executor,
    )
    def job() -> None:
        take_decision()

    return job
