"""How large and how deeply nested an input may be."""

from noansatz.data.errors import InputError

FILE_BYTES = 512 * 2**20
"""Of a file, and of an archive once it is unpacked."""
DOCUMENT_BYTES = 64 * 2**20
"""Of YAML and JSON, which take some fifty times their size in memory."""
MEMBERS = 10_000
NESTING = 32
ALIASED_VALUES = 5_000_000
"""That the aliases of one YAML file may stand for."""
SHEET_CELLS = 20_000_000
GROUPS = 1_000
MATRIX_ROWS = 10_000


def require_size(size: int, where: str, limit: int | None = None) -> None:
    """Refuse more bytes than `limit`, by default those of the largest file."""
    limit = limit or FILE_BYTES
    if size > limit:
        raise InputError(
            f"{where} holds more than the limit of {limit / 2**20:g} MiB. "
            "Save the part that you need as a file of its own"
        )


def require_count(count: float, limit: int, what: str, where: str) -> None:
    """Refuse more than `limit` of something."""
    if count > limit:
        raise InputError(f"{where} has more than the limit of {limit:,} {what}")
