"""YAML and JSON, within the limits on size and nesting."""

import json
import re
from typing import Any

import numpy as np
import yaml

from noansatz.data.readers import limits
from noansatz.data.readers.files import File, decoded, reporting

# The base loader builds nothing but text, lists and mappings. It also leaves 1e-5 and 010 to us.
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


def documents_of(file: File, encoding: str | None) -> list[Any]:
    """The documents of a YAML file, or the one of a JSON file."""
    size = file.path.stat().st_size if file.path else len(file.content)
    limits.require_size(size, file.where, limits.DOCUMENT_BYTES)
    text = decoded(file.content, encoding, file.where)
    with reporting(file.where, (yaml.YAMLError, ValueError)):
        if file.suffix == ".json":
            _check_json(text, file.where)
            return [json.loads(text)]
        _check_yaml(text, file.where)
        return [document for document in yaml.load_all(text, _LOADER) if document]


def _check_json(text: str, where: str) -> None:
    unquoted = re.sub(r'"(?:[^"\\]++|\\.)*+"?', "", text)
    brackets = np.frombuffer(re.sub(r"[^\[\]{}]+", "", unquoted).encode(), np.uint8)
    depth = np.cumsum(np.where(np.isin(brackets, list(b"[{")), 1, -1)).max(initial=0)
    limits.require_count(depth, limits.NESTING, "levels of nesting", where)


def _check_yaml(text: str, where: str) -> None:
    """Count what the aliases stand for, without building it."""
    values = aliased = 0.0
    sizes: dict[str | None, float] = {}
    open_collections: list[tuple[str | None, float]] = []
    for event in yaml.parse(text, _LOADER):
        if isinstance(event, yaml.ScalarEvent):
            values += 1
            sizes[event.anchor] = 1
        elif isinstance(event, yaml.CollectionStartEvent):
            open_collections.append((event.anchor, values))
            values += 1
            sizes[event.anchor] = np.inf  # An alias inside its own anchor has no end.
            limits.require_count(len(open_collections), limits.NESTING, "levels of nesting", where)
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = open_collections.pop()
            sizes[anchor] = values - before
        elif isinstance(event, yaml.AliasEvent):
            size = sizes.get(event.anchor, 0)
            values, aliased = values + size, aliased + size
            limits.require_count(aliased, limits.ALIASED_VALUES, "values behind aliases", where)
