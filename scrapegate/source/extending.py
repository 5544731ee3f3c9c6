"""`extends:`, which merges a source file with presets and other files."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from scrapegate.config.did_you_mean import choose_from
from scrapegate.config.paths import url_problem
from scrapegate.config.yaml_tree import YamlNode, read_yaml

PRESETS = Path(__file__).parent.parent / "presets"
MAX_FILES = 20
# In a list, it stands for the entries of the list that is being replaced.
INHERITED = "inherited"
# These are merged key by key. Anything else, such as `tiles` or a paginator, is replaced whole.
_MERGED = (
    "fields", "listing", "politeness", "http", "headers", "cookies", "model", "parameters", "rules", "checks", "alerts",
)  # fmt: skip
_HOOK_KEYS = ("python", "parser")
# The keys below these are the site's words, not settings.
_FREE_KEYS = frozenset({"map", "values", "json", "form"})


def preset_names() -> list[str]:
    return sorted(path.stem for path in PRESETS.glob("*.yaml"))


def read_extended(path: Path) -> YamlNode:
    """The file merged with all that it extends. Each node still names the file that it came from."""
    return extended(read_yaml(path))


def extended(root: YamlNode) -> YamlNode:
    """As `read_extended`, for a file that is already parsed."""
    return _rebased(_merged(*_apart(root, (), []), ()), (), root.path.parent)


def files_read(path: Path) -> set[Path]:
    """The file and all that it extends, with their links followed."""
    seen: list[Path] = []
    _apart(read_yaml(path), (), seen)
    return {each.resolve() for each in (path, *seen)}


def read_apart(path: Path) -> tuple[YamlNode, YamlNode]:
    """All that the file extends, merged, and the file's own settings."""
    base, own = _apart(read_yaml(path), (), [])
    return _rebased(base, (), path.parent), own


def with_inherited(entries: Sequence[Any], inherited: Sequence[Any]) -> list[Any]:
    """The list that `entries` stand for."""
    return [each for entry in entries for each in (inherited if entry == INHERITED else [entry])]


def _apart(root: YamlNode, chain: tuple[Path, ...], seen: list[Path]) -> tuple[YamlNode, YamlNode]:
    if not isinstance(root.value, dict):
        found = "is empty" if root.value is None else "holds no `key: value` settings"
        raise root.mistake("", f"the file {found}. Begin with `fields:` or `extends: product`.")
    # `x-` keys are a place for what YAML aliases refer to.
    own = {key: node for key, node in root.value.items() if not key.startswith("x-")}
    extends = own.pop("extends", root._replace(value=[]))
    chain = (*chain, root.path.resolve())
    base = root._replace(value={})
    for entry in extends.value if isinstance(extends.value, list) else [extends]:
        parent = _find(entry)
        if parent.resolve() in chain:
            circle = " > ".join(each.name for each in (*chain, parent))
            raise entry.mistake("extends", f"the files extend each other: {circle}. Remove one link.")
        seen.append(parent)
        if len(seen) > MAX_FILES:
            raise entry.mistake("extends", f"over {MAX_FILES} files are extended. Join some of them.")
        base = _merged(base, _merged(*_apart(read_yaml(parent), chain, seen), ()), ())
    return base, root._replace(value=own)


def _rebased(node: YamlNode, keys: tuple[str, ...], folder: Path) -> YamlNode:
    """Rewrites the paths that files in other folders give, so that they are relative to `folder`."""
    if isinstance(node.value, dict):
        return node._replace(
            value={key: _rebased(each, (*keys, key), folder) for key, each in node.value.items()}
        )
    if isinstance(node.value, list):
        return node._replace(value=[_rebased(each, (*keys, ""), folder) for each in node.value])
    is_hook = keys[-1] in _HOOK_KEYS and keys[0] in ("fields", "listing") and _FREE_KEYS.isdisjoint(keys[2:])
    is_path = is_hook or keys in (("tiles",), ("tiles", "csv"))
    if is_path and isinstance(node.value, str) and node.path.parent != folder:
        return node._replace(value=os.path.relpath(node.path.parent / node.value, folder))
    return node


def _find(entry: YamlNode) -> Path:
    """The file that an `extends` entry names. Presets come first, so that `product.yaml` can extend `product`."""
    name, folder = entry.value, entry.path.parent
    if not isinstance(name, str) or not name.isprintable() or len(name) > 250:
        raise entry.mistake("extends", f"give a file's path, or a preset: {', '.join(preset_names())}.")
    if problem := url_problem(name):
        raise entry.mistake("extends", problem)
    if name in preset_names():
        return PRESETS / f"{name}.yaml"
    for suffix in ("", ".yaml", ".yml"):
        if (path := folder / (name.replace("\\", "/") + suffix)).is_file():
            return path
    known = preset_names() + sorted(each.name for each in folder.glob("*.y*ml") if each != entry.path)
    raise entry.mistake(
        "extends", f"{name!r} is no preset, and no file in {folder}. {choose_from(name, known)}"
    )


def _merged(base: YamlNode | None, own: YamlNode, keys: tuple[str, ...]) -> YamlNode:
    if isinstance(own.value, list):
        return _spliced(base, own, keys)
    is_field = len(keys) == 2 and keys[0] == "fields"
    if not isinstance(own.value, dict) or (keys and not is_field and keys[-1] not in _MERGED):
        return own
    merged = dict(base.value) if base and isinstance(base.value, dict) else {}
    for key, node in own.value.items():
        if node.value is None and keys == ("fields",) and key not in merged:
            hint = f" To remove an inherited one: {choose_from(key, merged)}" if base else ""
            raise node.mistake(f"fields.{key}", f"the field is empty. Give it `anchors:` or a `type:`.{hint}")
        if node.value is not None or (keys and key not in merged):
            merged[key] = _merged(merged.get(key), node, (*keys, key))
        elif keys or key != "fields":  # a bare `fields:` adds nothing, and removes nothing
            merged.pop(key, None)
    return own._replace(value=merged)


def _spliced(base: YamlNode | None, own: YamlNode, keys: tuple[str, ...]) -> YamlNode:
    """The list, with each `inherited` entry replaced by the entries of `base`."""
    entries: list[YamlNode] = []
    for entry in own.value:
        if entry.value != INHERITED or keys[-1] not in ("anchors", "mutes"):
            entries.append(entry)
        elif base and isinstance(base.value, list):
            entries += base.value
        else:
            raise entry.mistake(".".join(keys), f"there is no list to inherit. Remove `{INHERITED}`.")
    return own._replace(value=entries)
