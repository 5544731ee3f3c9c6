"""Pay once: a model's answers on a few records are the examples from which ordinary anchors are drafted.

A model errs, so an anchor is believed only where several different answers bear it out.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from msgspec import Struct

from scrapegate.extraction.asking import Wanted, ask_fields
from scrapegate.extraction.questions import Ask
from scrapegate.extraction.results import FieldResult, Status
from scrapegate.repair.suggest.proposals import propose
from scrapegate.repair.suggest.suggestion import Suggestion, SuggestionBuilder
from scrapegate.repair.suggest.trials import AnchorDraft, FieldDefinition, Trial, TrialRecord
from scrapegate.source.extending import with_inherited
from scrapegate.source.model_settings import ModelSettings
from scrapegate.values.value import Value
from scrapegate.wording import counted, quoted

# The anchors may contradict one answer, or this share of them.
_ERROR_SHARE = 0.2


class ModelExamples(Struct):
    """What a model said about one field."""

    field: FieldDefinition
    # Each knows the value that the model quoted, or knows None if the model said that there is none.
    answered: list[TrialRecord] = []
    # Those that the field's other anchors read, and must go on reading so.
    others: list[TrialRecord] = []
    # The result of each question, whether it became an example or not.
    results: list[FieldResult] = []

    def add(self, record: TrialRecord, result: FieldResult) -> None:
        self.results.append(result)
        if result.status in (Status.FOUND, Status.MISSING):
            self.answered.append(_knowing(record, self.field.name, result))

    @property
    def quotations(self) -> list[str]:
        return [each.raw or "" for each in self.results if each.status is Status.FOUND]

    @property
    def summary(self) -> str:
        """Where the examples came from, and why some answers are none."""
        share = f"{len(self.quotations)} of {counted(len(self.results), 'record')}"
        said = f"The examples are a model's answers: it quoted a value for {share}."
        if unused := [each for each in self.results if each.status not in (Status.FOUND, Status.MISSING)]:
            cause = unused[0].note.rstrip(".") or f"the answer is {unused[0].status}"
            said += f" For {len(unused)} there is no usable answer, for example because {cause}."
        return said

    @property
    def shortfall(self) -> str:
        """Why the answers bear out no anchor, where they do not."""
        if len({each.text for each in self.results if each.status is Status.FOUND}) > 1:
            return "no anchor agrees with nearly all of the answers"
        if len(self.quotations) > 1:
            return f"every answer is {quoted(self.quotations[0])}, which may belong to the site and not to the record"
        return "it takes quoted answers on at least two records, with different values"

    def bear_out(self, anchors: Sequence[AnchorDraft]) -> bool:
        """Whether these, as the field's whole ladder, read most of the answers and contradict next to none."""
        counts = Trial(self.field, anchors, self.answered).counts
        # Where the model found nothing, it may have overlooked the value. That is another kind of error.
        empty = [each for each in self.answered if not each.known[self.field.name]]
        overlooked = Trial(self.field, anchors, empty).counts.wrong
        return (
            self._support(anchors) > 1
            and counts.is_mostly_right
            and max(counts.wrong - overlooked, overlooked) <= max(1, _ERROR_SHARE * counts.known)
            and Trial(self.field, anchors, self.others).counts.right == len(self.others)
        )

    def _support(self, anchors: Sequence[AnchorDraft]) -> int:
        """How many different answers the anchors read."""
        return len(Trial(self.field, anchors, self.answered).right_texts)

    def suggestion(self) -> Suggestion:
        """It changes nothing unless the answers bear out the new anchors. The `model` anchor stays, below them."""
        records = self.answered + self.others
        proposals = [each for each in propose(self.field, records) if self._support([each.anchor]) > 1]
        for pool in (proposals, []):
            builder = SuggestionBuilder(self.field, pool, records)
            for record in records:
                builder.add(record)
            found = builder.suggestion()
            if self.bear_out(with_inherited(found.anchors, self.field.inherited)):
                break
        return found


def ask_for_examples(
    settings: ModelSettings,
    fields: Sequence[FieldDefinition],
    records: Iterable[TrialRecord],
    ask: Ask,
    most: int,
) -> list[ModelExamples]:
    """Asks as a run would, of up to `most` records for each field. A field that needed no asking is left out."""
    examples = {each.name: ModelExamples(each) for each in fields}
    trials = {each.name: Trial(each, each.anchors) for each in fields}
    asked: list[tuple[TrialRecord, Wanted]] = []
    counts = Counter[str]()
    for record in records:
        for name, trial in trials.items():
            result, scopes = trial.read(record), record.scopes(trial.spec)
            if result.status is Status.FOUND and len(examples[name].others) < most:
                examples[name].others.append(_knowing(record, name, result))
            elif result.status is Status.MISSING and scopes and counts[name] < most:
                counts[name] += 1
                # A field that both could have is asked of the detail page.
                asked.append((record, (scopes[-1], {name: trial.spec})))
        if all(counts[name] == most for name in trials):
            break
    for (record, _), results in zip(
        asked, ask_fields(settings, [each for _, each in asked], ask), strict=True
    ):
        for name, result in results.items():
            examples[name].add(record, result)
    return [each for each in examples.values() if each.results]


def _knowing(record: TrialRecord, name: str, result: FieldResult) -> TrialRecord:
    value = None if result.text is None else Value(result.text, result.unit, result.hash or "")
    return replace(record, known={name: value})
