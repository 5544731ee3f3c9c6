"""Finds the source and reads the page files that a command was given."""

import gzip
import os
import zlib
from pathlib import Path

from scrapegate.config.did_you_mean import choose_from
from scrapegate.config.paths import local_path
from scrapegate.errors import SourceConfigError, UsageError
from scrapegate.extraction.questions import Ask, no_network
from scrapegate.page.files.document import MAX_FILE_BYTES, may_be_a_file
from scrapegate.page.markup.body import MAX_PAGE_BYTES
from scrapegate.resources.project import Project
from scrapegate.source.definition import Source
from scrapegate.source.extending import preset_names
from scrapegate.source.loader import load_source


def find_source(project: Project, given: str, folder: Path = Path()) -> Source:
    """A source of the project, else a preset, else a YAML file's path from `folder`."""
    files = project.source_files()
    if given in files:
        if len(paths := files[given]) > 1:
            raise SourceConfigError(f"{paths[0]} and {paths[1]} name the same source. Rename or remove one.")
        return load_source(paths[0])
    if given in preset_names():
        return load_source(given)
    path = Path(os.path.normpath(folder / local_path(given, "The source")))
    if path.suffix.lower() in (".html", ".htm", ".gz", ".csv", ".xlsx"):
        raise UsageError(f"{given} is a page. Give the source first, then the pages: SOURCE {given}")
    if path.exists() or path.suffix.lower() in (".yaml", ".yml"):
        return load_source(path)
    raise UsageError(
        f"{given!r} is no source in {project.home / 'sources'}, no preset and no YAML file. "
        + choose_from(given, [*files, *preset_names()])
    )


def ask_for(project: Project, source: Source, no_calls: str = "", keep: bool = False) -> Ask:
    """Asks the source's model what its runs have not asked already. Only with `keep` are the answers archived.

    A saved page may show the source's secrets, which are masked here as the archive masks them.
    """
    if not (source.model and source.asked_fields):
        return no_network
    from scrapegate.resources.http.secrets import Secrets
    from scrapegate.resources.model.answers import AnswerArchive
    from scrapegate.resources.model.client import ModelClient

    archive = AnswerArchive(project.store, source.name, not keep) if keep or project.has_store else None
    client, secrets = ModelClient(source.model, archive, no_calls), Secrets(source, required=False)
    return lambda queries: client([each._replace(text=secrets.mask(each.text)) for each in queries])


def read_body(path: Path) -> bytes:
    """Unpacks a gzip file. A page or file over its limit is cut just past it, so that reading it is refused."""
    try:
        with local_path(path, "The saved page").open("rb") as file:
            plain = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
            body = plain.read(MAX_PAGE_BYTES + 1)
            has_more = len(body) > MAX_PAGE_BYTES and may_be_a_file(body)
            return body + plain.read(MAX_FILE_BYTES - MAX_PAGE_BYTES) if has_more else body
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise UsageError(f"{path} is a damaged gzip file: {error}. Save the page again.") from None
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}. Give the path of a saved page.") from None
