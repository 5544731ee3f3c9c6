"""`fixture add`: turns a page into an incident in the project's fixtures/."""

import os
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from scrapegate.config.did_you_mean import choose_from
from scrapegate.errors import UsageError
from scrapegate.extraction.records import PageKind, read_page
from scrapegate.extraction.results import FieldResult, Status
from scrapegate.page.response import Page
from scrapegate.resources.fixtures.answers import SavedAnswers
from scrapegate.resources.fixtures.incidents import ExpectedField, Incident, compare, save_incident
from scrapegate.resources.fixtures.listings import ExpectedListing
from scrapegate.resources.fixtures.redaction import redacted
from scrapegate.resources.parsing.saved_pages import ask_for
from scrapegate.resources.project import Project
from scrapegate.source.definition import Source
from scrapegate.values.parsing import list_of, parse_value
from scrapegate.values.value import Ambiguous, Malformed, ParseContext


class AddedIncident(NamedTuple):
    folder: Path
    # What today's source file reads from the page.
    records: list[dict[str, FieldResult]]
    # Whether credentials were taken out of the page or its URL.
    was_redacted: bool
    # The fields that are not yet read as expected.
    failing: list[str]


def add_incident(
    project: Project,
    source: Source,
    source_argument: str,
    name: str,
    page: Page,
    kind: PageKind | None,
    corrections: Sequence[str],
    note: str,
    first_records: int | None = None,
) -> AddedIncident:
    """The incident expects today's reading, except for the `corrections`, each written as FIELD=VALUE.

    With `first_records`, the page is a listing or a sitemap. Its counts are expected, and only so many records.
    """
    safe = redacted(page, source)
    answers = SavedAnswers()
    reading = read_page(source, safe, kind, ask=answers.recording(ask_for(project, source)))
    records = reading.records
    if first_records is not None:  # its other fields are the detail page's
        found = (
            {name: each for name, each in record.items() if each.text} for record in records[:first_records]
        )
        records = list(takewhile(bool, found))
    expected = [{field: ExpectedField.of(result) for field, result in each.items()} for each in records]
    if corrections and len(expected) != 1:
        raise UsageError(
            f"--expect suits one record, and the page has {len(expected)}. Add it, then edit its file."
        )
    for correction in corrections:
        field, _, text = correction.partition("=")
        expected[0][field] = _expectation(source, field, text)
    incident = Incident.model_validate(
        {
            "source": _source_reference(source_argument, source, project, project.home / "fixtures" / name),
            "note": note,
            "url": safe.url,
            "fetched_at": safe.fetched_at,
            "content_type": safe.content_type,
            "as": reading.kind if source.listing and source.listing.items else None,
            "listing": None if first_records is None else ExpectedListing.of(source, safe),
            "records": expected,
        }
    )
    folder = save_incident(project, name, incident, safe.body, answers)
    failing = [each.field for each in compare(incident, records) if not each.passed]
    return AddedIncident(folder, records, safe != page, failing)


def _expectation(source: Source, field: str, text: str) -> ExpectedField:
    """`text` is a status such as `missing`, or a value. The elements of a list have commas between them."""
    if field not in source.fields or not text:
        raise UsageError(f"Write --expect FIELD=VALUE. {choose_from(field, source.fields)}")
    if text != Status.FOUND and text in list(Status):
        return ExpectedField(status=Status(text))
    spec = source.fields[field]
    context = ParseContext(source.locale, source.timezone, typed=True)
    try:
        values = [parse_value(each, spec, context) for each in (text.split(",") if spec.is_list else [text])]
        value = list_of(values, spec) if spec.is_list else values[0]
    except (Ambiguous, Malformed) as error:
        raise UsageError(f"--expect {field} is no {spec.type_name}: {error}.") from None
    return ExpectedField.of(FieldResult(Status.FOUND, value.text, spec.type_name, value.unit))


def _source_reference(given: str, source: Source, project: Project, folder: Path) -> str:
    """A source's name as it is, or a file's path from the incident's `folder`, so that the project can move."""
    if given == source.name and not Path(given).is_file():
        return given
    path = source.path.resolve()
    return Path(os.path.relpath(path, folder)).as_posix() if path.is_relative_to(project.home) else str(path)
