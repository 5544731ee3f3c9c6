"""How `suggest` words what it found."""

from collections.abc import Iterator
from typing import Any

import msgspec

from scrapegate.anchors.model import ModelAnchor
from scrapegate.config.yaml_text import inline_yaml
from scrapegate.pipeline_assets.cli.output import print_json, say, warn
from scrapegate.pipeline_assets.repair.from_published import RepairAdvice
from scrapegate.pipeline_assets.repair.source_edit import SourceEdit
from scrapegate.repair.suggest.further import FurtherReadings
from scrapegate.repair.suggest.listings import ListingSuggestion
from scrapegate.repair.suggest.model_examples import ModelExamples
from scrapegate.repair.suggest.suggestion import AnchorEntry, AnchorScore, Suggestion
from scrapegate.repair.suggest.trials import TrialCounts
from scrapegate.resources.project import Project
from scrapegate.source.definition import Source
from scrapegate.source.extending import INHERITED, PRESETS
from scrapegate.wording import quoted

_TILES_SHOWN = 5
_ENOUGH_RECORDS = 3


def print_advice(advice: RepairAdvice, source: Source, as_json: bool, edit: SourceEdit | None) -> None:
    """Prints what was found in a source's archived pages."""
    for tile in advice.without_values:
        warn(f"Tile {tile} has no published values to look for. Give saved pages and --example.")
    shown, others = advice.searched[:_TILES_SHOWN], advice.searched[_TILES_SHOWN:]
    if shown and not (advice.suggestions or advice.listing):
        warn(
            f"In {', '.join(each.tile for each in shown)}{' and more' if others else ''}, no field's anchors "
            "are at fault. See `scrapegate status`, and `scrapegate diff` on a listing's URL."
        )
    if not as_json:
        has_values = len(advice.suggestions) > len(advice.model_examples) or not advice.model_examples
        if not shown and not advice.without_values:
            say(f"No field of {source.name} is held or drifting. To see other anchors for one, give --field.")
        for each in shown:
            against = (
                f", against the values published on {each.published_day}"
                if has_values and each.published_day
                else ""
            )
            say(f"Tile {each.tile}: the pages of {each.day}{against}.")
        if others:
            say(f"And {len(others)} more tiles.")
    tiles = [
        {"tile": each.tile, "day": each.day, "published_day": each.published_day} for each in advice.searched
    ]
    about = {"source": source.name, "tiles": tiles}
    if advice.listing:
        _print_listing(advice.listing, about, source, as_json, edit)
    print_suggestions(advice, about, source, as_json, edit)


def _print_listing(
    found: ListingSuggestion, about: dict[str, Any], source: Source, as_json: bool, edit: SourceEdit | None
) -> None:
    name = f"listing.{found.setting}"
    written = f"listing:\n  {inline_yaml({found.setting: found.value})[1:-1]}\n"
    if as_json:
        print_json(about | msgspec.structs.asdict(found) | {"yaml": written} | _outcome(name, edit))
        return
    say(
        f"\n{name} has lost the published records. On the first pages, this one finds "
        f"{found.published} of them, and {found.others} more."
    )
    if not (edit and name in edit.written):
        say(f"\n# For {source.path}:\n{written}".rstrip())


def _outcome(name: str, edit: SourceEdit | None) -> dict[str, Any]:
    """What --write adds to a line of JSON."""
    return {"written": name in edit.written, "refused": edit.refused.get(name)} if edit else {}


def print_edit(edit: SourceEdit, project: Project, as_json: bool) -> None:
    """Prints what --write changed, and why it left out the rest."""
    if edit.written and not as_json:
        say()
        for line in edit.diff():
            say(line, {"+": "green", "-": "red"}.get(line[0]))
        say(f"\nWrote {', '.join(edit.written)} to {edit.path}.")
    elif not (edit.refused or as_json):
        say(f"\nThere is nothing to write, so {edit.path} is unchanged.")
    if edit.written and (others := edit.other_readers(project)):
        (warn if as_json else say)(f"That also changes {', '.join(others)}, whose pages were not tried.")
    for name, reason in edit.refused.items():
        warn(f"{name} was not written, because {reason}. Check the suggestion, and paste it if it is right.")


def print_next_step(advice: RepairAdvice, source: Source | None, edit: SourceEdit | None) -> None:
    """After a suggestion from archived pages. It is a comment if it follows YAML to paste."""
    if not (source and advice.searched):
        return
    if advice.listing and advice.listing.setting == "detail_links":
        step = f"The pages behind those links are not in the archive, so then `scrapegate run {source.name}`."
    elif advice.listing:
        step = f"Then check the fields with `scrapegate suggest {source.name}` again."
    elif any(each.yaml for each in advice.suggestions):
        step = f"Then see what it would change with `scrapegate reparse {source.name} --dry-run`."
    else:
        return
    say(step if edit and edit.written else f"\n# {step}")


def print_suggestions(
    advice: RepairAdvice, about: dict[str, Any], source: Source | None, as_json: bool, edit: SourceEdit | None
) -> None:
    """`about` is added to each line of JSON. What `edit` has written is not printed as YAML to paste."""
    for suggestion in advice.suggestions:
        answers = advice.model_examples.get(suggestion.field)
        if as_json:
            origin = {"model_examples": answers.summary} if answers else {}
            print_json(about | msgspec.structs.asdict(suggestion) | origin | _outcome(suggestion.field, edit))
        else:
            _print_field(suggestion, answers)
    left = [each for each in advice.suggestions if not (edit and each.field in edit.written)]
    if not as_json and (written := "".join(each.yaml for each in left)):
        where = f"{source.path}, in place of the fields of these names" if source else "a source file"
        if source and source.path.parent == PRESETS:
            where = f"a source file with `extends: {source.path.stem}`"
        say(f"\n# For {where}:\nfields:\n{written}".rstrip())


def _print_field(suggestion: Suggestion, answers: ModelExamples | None) -> None:
    say(f"\n{suggestion.field} ({suggestion.type})", "cyan")
    if answers:
        say(f"  {answers.summary}")
        if not suggestion.yaml:
            say(f"  The field is left to the model, because {answers.shortfall}.")
            return
    # No score includes what a model would answer.
    present = [each for each in suggestion.present if each.tier != ModelAnchor.kind_tier]
    is_asked = len(present) < len(suggestion.present)
    rows = [("new", each) for each in suggestion.proposals] + [("has", each) for each in present]
    if rows:
        say(f"       {'tier':>4} {'right':>6} {'wrong':>6} {'missing':>7} {'unchecked':>9}  anchor")
    for mark, each in rows:
        counts = each.counts
        figures = (
            f"{each.tier:>4} {counts.right:>6} {counts.wrong:>6} {counts.missing:>7} {counts.unchecked:>9}"
        )
        caution = f"  ({each.caution})" if each.caution else ""
        say(f"  {mark}  {figures}  {inline_yaml(each.anchor)}{caution}")
    for sentence in _sentences(suggestion, is_asked):
        say(f"  {sentence}")


def _sentences(suggestion: Suggestion, is_asked: bool) -> Iterator[str]:
    before, after, earlier = suggestion.before, suggestion.after, suggestion.earlier
    if not suggestion.reads_well:
        if after and not after.known:
            yield "None of these records has a known value to look for. Give saved pages and --example."
        elif before:
            yield "No sound anchor finds the known values. If they really changed, `scrapegate accept` publishes them."
        else:
            yield "No anchor finds the example. Check its spelling and type, and that the saved page has it."
    if before:
        state = "As it is, without the model" if is_asked else "As it is"
        yield f"{state}: {_counts(before)}.{'' if suggestion.yaml else ' No change would do better.'}"
    for each in suggestion.present:
        if each.anchor in suggestion.removed:
            yield f"Remove {inline_yaml(each.anchor)}: it misreads these pages, and no new anchor can outrank it."
        elif each.anchor == INHERITED and not each.counts.wrong:
            continue
        elif ahead := _ahead_of(each, suggestion):
            yield (
                f"Put {inline_yaml(ahead)} before {inline_yaml(each.anchor)}, which misreads these pages. "
                "Keep that one for earlier days and other tiles."
            )
    if after and suggestion.yaml:
        yield f"As suggested: {_counts(after)}."
    for mistake in after.mistakes if after else ():
        expected = "nothing" if mistake.expected is None else quoted(mistake.expected)
        yield f"  {quoted(mistake.read or '')}, not {expected}: {mistake.place}"
    if suggestion.further:
        yield from _on_further_pages(suggestion.further)
    elif after and after.known < _ENOUGH_RECORDS:
        yield "No further page was there to try it on. Give more saved pages, with or without examples."
    if earlier:
        yield f"On a sample of published pages: {_counts(earlier)}."
        if earlier.wrong or earlier.missing:
            yield "It does not read all of those as before, so re-parse only the broken days, with --from."


def _ahead_of(old: AnchorScore, suggestion: Suggestion) -> AnchorEntry | None:
    """The new anchor of the same tier that works only because it is written first."""
    earlier = suggestion.anchors[: suggestion.anchors.index(old.anchor)]
    # The inherited anchors are of several tiers.
    rivals = (
        each.anchor for each in suggestion.proposals if each.tier == old.tier or old.anchor == INHERITED
    )
    return next((each for each in rivals if each in earlier), None)


def _counts(tally: TrialCounts) -> str:
    return f"{tally.right} right, {tally.wrong} wrong, {tally.missing} missing"


def _on_further_pages(read: FurtherReadings) -> Iterator[str]:
    yield f"On further pages or items, with no value to compare: a value in {read.found} of {read.records}."
    if read.found:
        sameness = (
            "It is the same in all" if read.different == 1 < read.found else f"{read.different} different"
        )
        yield f"  {sameness}: {', '.join(map(quoted, read.some))}{', ...' * (read.different > len(read.some))}"
    if read.odd:
        yield f"  {read.odd} unlike the known values: {', '.join(map(quoted, read.some_odd))}"
    if read.undecided:
        yield f"  {read.undecided} ambiguous or malformed. Give an example from one of those."
