"""Loads a source file."""

from pathlib import Path

from pydantic import ValidationError

from scrapegate.config.mistakes import explain, report
from scrapegate.config.yaml_tree import YamlNode
from scrapegate.source.consistency import inconsistencies, missing_for_a_run
from scrapegate.source.definition import Source
from scrapegate.source.extending import PRESETS, preset_names, read_extended


def load_source(path_or_preset: str | Path, *, runnable: bool = False) -> Source:
    """The source in a YAML file, or the preset of that name.

    `runnable` also demands what a crawl needs. Raises `SourceConfigError`, with a line for each mistake.
    """
    is_preset = isinstance(path_or_preset, str) and path_or_preset in preset_names()
    path = PRESETS / f"{path_or_preset}.yaml" if is_preset else Path(path_or_preset)
    return source_from(path, read_extended(path), runnable=runnable)


def source_from(path: Path, root: YamlNode, *, runnable: bool = False) -> Source:
    """The source that the file `path` would be, if its settings and those that it extends were `root`."""
    try:
        source = Source.model_validate(root.plain(), context={"folder": path.parent.resolve(), "path": path})
        source = source.with_masks().with_inferred_types()
    except ValidationError as error:
        raise report(root, explain(error, Source)) from None
    if mistakes := [
        *inconsistencies(source),
        *source.sql.mistakes,
        *(missing_for_a_run(source) if runnable else ()),
    ]:
        raise report(root, mistakes)
    return source
