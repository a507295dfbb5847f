"""Text tables."""

from noansatz.data.readers import hepdata_csv, long_text
from noansatz.data.readers.files import File, decoded
from noansatz.data.readers.layout import tables_in
from noansatz.data.readers.options import Options
from noansatz.data.readers.splitting import rows_of, separator_of
from noansatz.data.readers.table import Catalogue


def text_tables(file: File, options: Options) -> Catalogue:
    """The tables of a text file."""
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
