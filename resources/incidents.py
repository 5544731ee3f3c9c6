"""Incidents: a folder under fixtures/ for each, with a saved page and what it must yield."""

import gzip
import re
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self

import msgspec
import yaml
from pydantic import Field, ValidationError, model_validator

from resources.project import Project
from resources.saved_pages import PageKind, Record, find_source, read_body, read_page
from scrapegate.errors import UsageError
from scrapegate.page import Page
from scrapegate.results import Agreement, FieldResult, Status
from scrapegate.source.mistakes import explain, report
from scrapegate.source.section import Section
from scrapegate.source.yaml_tree import read_yaml
from scrapegate.values import to_python
from scrapegate.values.spec import Written

INCIDENT_FILE = "incident.yaml"
# A larger page is stored compressed. A smaller one stays readable in a review.
_PLAIN_BYTES = 200_000
_NAME = re.compile(r"\w[\w.-]{0,99}")


class Expected(Section):
    """Only what is given is compared. A value alone is short for `{value: ...}`."""

    status: Status = Status.FOUND
    value: Written | list[Written] | None = None
    unit: str | None = None
    tier: int | None = None
    agreement: Agreement | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_value(cls, given: object) -> object:
        return given if isinstance(given, dict | cls) else {"value": given}

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        if (self.status is Status.FOUND) != (self.value is not None):
            raise ValueError(
                "`found` has a value, and no other status has. Give one of `value` and `status`."
            )
        return self

    @classmethod
    def of(cls, result: FieldResult) -> Self:
        return cls(status=result.status, value=result.as_json()["value"], unit=result.unit)

    def __str__(self) -> str:
        details = [self.unit, self.tier and f"tier {self.tier}", self.agreement]
        return " ".join(str(each) for each in (self.value or self.status, *details) if each)

    def is_met_by(self, result: FieldResult) -> bool:
        given = {name: getattr(self, name) for name in ("status", "unit", "tier", "agreement")}
        if any(value not in (None, getattr(result, name)) for name, value in given.items()):
            return False
        if self.value is None:
            return True
        text = self.value if isinstance(self.value, str) else msgspec.json.encode(self.value).decode()
        # Numbers compare by value. A moment or a boolean must be spelt the same.
        with suppress(ValueError, ArithmeticError, TypeError):
            if re.search("decimal|money|quantity", result.type):
                return bool(to_python(text, result.type) == result.value)
        return text == result.text


class Incident(Section):
    # A source of the project, a preset, or a YAML file's path from this folder.
    source: str
    note: str = ""
    page: str = "page.html"
    url: str = ""
    fetched_at: datetime | None = None
    content_type: str = ""
    kind: PageKind | None = Field(default=None, alias="as")
    records: list[Annotated[dict[str, Expected], Field(min_length=1)]]


class FieldTest(NamedTuple):
    # With the record's number, where the page has several.
    field: str
    passed: bool
    expected: str
    got: str


def incident_folders(project: Project) -> list[Path]:
    """A folder that has lost its incident file still counts, so that it fails."""
    root = project.home / "fixtures"
    return sorted(each for each in root.glob("[!._]*") if each.is_dir())


def load_incident(folder: Path) -> Incident:
    root = read_yaml(folder / INCIDENT_FILE)
    try:
        return Incident.model_validate(root.plain())
    except ValidationError as error:
        raise report(root, explain(error, Incident)) from None


def run_incident(project: Project, folder: Path) -> list[FieldTest]:
    """Reads the page with today's source file. Raises `UsageError` if either file is broken."""
    incident = load_incident(folder)
    source = find_source(project, incident.source, folder)
    page = Page(read_body(folder / incident.page), incident.url, incident.content_type, incident.fetched_at)
    return list(compare(incident, read_page(source, page, incident.kind).records))


def compare(incident: Incident, records: list[Record]) -> Iterator[FieldTest]:
    count = len(incident.records)
    if count != 1 or len(records) != 1:
        yield FieldTest("(records)", count == len(records), str(count), str(len(records)))
    for number, (wanted, record) in enumerate(zip(incident.records, records, strict=False), 1):
        for name, expected in wanted.items():
            label = name if count == 1 else f"{name} #{number}"
            if result := record.get(name):
                yield FieldTest(label, expected.is_met_by(result), str(expected), _got(result, expected))
            else:
                yield FieldTest(label, False, str(expected), "the source has no such field")


def _got(result: FieldResult, expected: Expected) -> str:
    evidence = {name: getattr(result, name) for name in ("tier", "agreement") if getattr(expected, name)}
    got = str(Expected.of(result).model_copy(update=evidence))
    return f"{got}: {result.note}" if result.note and result.text is None else got


def save_incident(project: Project, name: str, incident: Incident, body: bytes) -> Path:
    """Writes the whole folder or nothing, and never over another."""
    if not _NAME.fullmatch(name) or name.startswith("_"):
        raise UsageError(f"{name!r} cannot name a folder. Use letters, digits, _ and -, like price_moved.")
    folder = project.home / "fixtures" / name
    if folder.exists():
        raise UsageError(f"{folder} is already there. Choose another --name, or remove it first.")
    start = body[:200].lstrip(b"\xef\xbb\xbf \t\r\n")
    file = "page.json" if start[:1] in (b"{", b"[") else "page.xml" if start[:5] == b"<?xml" else "page.html"
    if len(body) > _PLAIN_BYTES:
        file, body = f"{file}.gz", gzip.compress(body, mtime=0)
    written = incident.model_copy(update={"page": file}).model_dump(
        mode="json", by_alias=True, exclude_none=True
    )
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=folder.parent) as aside:
        draft = Path(aside) / name
        draft.mkdir()
        (draft / file).write_bytes(body)
        (draft / INCIDENT_FILE).write_text(_as_yaml(written), encoding="utf-8")
        load_incident(draft)  # one that is past the limits of a YAML file could never be run
        draft.rename(folder)
    return folder


def _as_yaml(written: dict[str, Any]) -> str:
    given = {key: value for key, value in written.items() if value != ""}
    return yaml.safe_dump(given, sort_keys=False, allow_unicode=True, default_flow_style=None, width=110)
