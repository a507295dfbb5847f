"""Text tables."""

import io
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

from noansatz.data.readers import hepdata_csv, long_text
from noansatz.data.readers.files import File, decoded, reporting
from noansatz.data.readers.layout import tables_in
from noansatz.data.readers.options import Options
from noansatz.data.readers.splitting import rows_of, separator_of
from noansatz.data.readers.table import Catalogue, Table

_ECSV_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?# %ECSV.*\n((?:#.*\n)+)")


def text_tables(file: File, options: Options) -> Catalogue:
    """The tables of a text file."""
    tables = _tables(file, options)
    if not (header := _ECSV_HEADER.match(file.content)):
        return tables
    units = _ecsv_units(header[1], file.where, options.encoding)
    return {name: partial(_with_units, table, units) for name, table in tables.items()}


def _ecsv_units(header: bytes, where: str, encoding: str | None) -> dict[str, str]:
    """Astropy states each column's unit in comments, which are YAML."""
    from noansatz.data.readers.documents import documents_of

    text = re.sub(rb"(?m)^(?:##.*|# ?)", b"", header)
    documents = documents_of(File("header.yaml", where, partial(io.BytesIO, text)), encoding)
    with reporting(f"{where}, as ECSV,", (LookupError, TypeError, AttributeError)):
        return {one["name"]: str(one.get("unit", "")) for one in documents[0]["datatype"]}


def _with_units(read: Callable[[], Table], units: Mapping[str, str]) -> Table:
    table = read()
    columns = [replace(c, unit=units.get(c.name) or c.unit) for c in table.columns]
    return replace(table, columns=columns)


def _tables(file: File, options: Options) -> Catalogue:
    content = file.content
    is_long = len(content) >= long_text.LEAST_BYTES and b"#: " not in content[:5000]
    if is_long and (table := long_text.long_table(content, options, file.where)):
        return {"": lambda: table}
    text = decoded(content, options.encoding, file.where)
    if hepdata_csv.is_hepdata(text) and (table := hepdata_csv.table_of(text, file.where)):
        return {"": lambda: table}
    lines = text.split("\n")
    separator = separator_of(lines, options.separator)
    return tables_in(rows_of(lines, separator), separator, options.decimal, file.where)
