"""Writes an export to a file or to S3. It appears whole or not at all, with its manifest beside it."""

import hashlib
import os
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Self

import msgspec
import obstore
from obstore.exceptions import BaseError

from scrapegate.errors import UsageError
from scrapegate.resources.store.disk import flush, make_folder, move_into_place
from scrapegate.resources.store.objects import StorageError
from scrapegate.resources.store.s3 import check_settings, describe_error, open_bucket

MANIFEST_SUFFIX = ".manifest.json"

# S3 takes 10,000 parts of a file.
_PART_BYTES, _MOST_PARTS, _PARTS_AT_ONCE = 8 << 20, 9_000, 4


@dataclass(frozen=True)
class LocalFile:
    path: Path

    def __str__(self) -> str:
        return str(self.path)

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def is_folder(self) -> bool:
        return self.path.is_dir()

    def __truediv__(self, name: str) -> Self:
        return type(self)(self.path / name)

    def scratch(self) -> tempfile.TemporaryDirectory[str]:
        for each in (self.path, Path(f"{self}{MANIFEST_SUFFIX}")):
            if each.exists() and not each.is_file():
                raise UsageError(
                    f"{each} is no ordinary file. Name one, or `--output -` for standard output."
                )
        try:
            make_folder(self.path.parent)
            return tempfile.TemporaryDirectory(prefix=".export-", dir=self.path.parent)
        except OSError as error:
            raise UsageError(
                f"Cannot write in {self.path.parent}: {error.strerror}. Choose another --output."
            ) from None

    def put(self, data: Path, manifest: Path) -> None:
        # Flushing can take long or fail, and must not come between the two renames.
        flush(data)
        # The manifest first, so that whoever sees the new file finds it.
        move_into_place(manifest, Path(f"{self}{MANIFEST_SUFFIX}"))
        move_into_place(data, self.path)


@dataclass(frozen=True)
class S3File:
    bucket: str
    key: str

    @classmethod
    def at(cls, url: str) -> Self:
        """Raises `UsageError` if the URL or the environment's settings are wrong."""
        check_settings(url, os.environ, "--output")
        bucket, _, key = url.removeprefix("s3://").partition("/")
        if key and {"", ".", ".."}.intersection(key.removesuffix("/").split("/")):
            raise UsageError(
                "--output has an empty part, `.` or `..`. Write it like s3://bucket/feeds/shop.csv."
            )
        return cls(bucket, key)

    def __str__(self) -> str:
        return f"s3://{self.bucket}/{self.key}"

    @property
    def name(self) -> str:
        return self.key.rpartition("/")[2]

    @property
    def is_folder(self) -> bool:
        return not self.name

    def __truediv__(self, name: str) -> Self:
        return type(self)(self.bucket, self.key + name)

    def scratch(self) -> tempfile.TemporaryDirectory[str]:
        return tempfile.TemporaryDirectory(prefix="scrapegate-export-")

    def put(self, data: Path, manifest: Path) -> None:
        """The manifest comes last, since the upload of a large file may well fail."""
        for path, suffix in ((data, ""), (manifest, MANIFEST_SUFFIX)):
            part = max(_PART_BYTES, path.stat().st_size // _MOST_PARTS)
            try:
                bucket = open_bucket(f"s3://{self.bucket}", os.environ)
                obstore.put(bucket, self.key + suffix, path, chunk_size=part, max_concurrency=_PARTS_AT_ONCE)
            except (BaseError, OSError, ValueError) as error:
                raise StorageError(
                    f"Could not write {self}{suffix}: {describe_error(error, '--output')}"
                ) from None


ExportFile = LocalFile | S3File


def write_export_file(
    file: ExportFile, write: Callable[[BinaryIO], int], manifest: Mapping[str, object]
) -> int:
    """Calls `write` for the contents, and returns its count of rows. If it fails, an earlier export stays."""
    with file.scratch() as scratch:
        data, description = Path(scratch, "data"), Path(scratch, "manifest")
        with data.open("wb") as out:
            rows = write(out)
        with data.open("rb") as written:
            sha256 = hashlib.file_digest(written, "sha256").hexdigest()
        summary = {
            "file": file.name,
            "rows": rows,
            "bytes": data.stat().st_size,
            "sha256": sha256,
            **manifest,
        }
        description.write_bytes(msgspec.json.format(msgspec.json.encode(summary)) + b"\n")
        file.put(data, description)
    return rows
