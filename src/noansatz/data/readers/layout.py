"""Finding the tables among rows of cells: past titles, comments, repeated headers and footers."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from noansatz.data.errors import InputError
from noansatz.data.readers.cells import Marks, is_number, parse_column
from noansatz.data.readers.header import find_header
from noansatz.data.readers.names import is_telling, is_unit
from noansatz.data.readers.splitting import SPACE, Row
from noansatz.data.readers.table import BLANKS, Catalogue, Table

_IN_MACRO = re.compile(r"\$?\\\w+(?:\{[^{}]*\})*\{[-+$]*\d[^{}]*\}\$?")


@dataclass
class Block:
    """Consecutive rows of numbers, and the other rows between them and the previous block."""

    above: list[Row]
    rows: list[Row] = field(default_factory=list)
    is_sound: bool = False

    @property
    def starts_with_positions(self) -> bool:
        """Whether the first row is 0, 1, 2, …, as pandas heads columns that have no names."""
        cells = [cell for cell in self.rows[0].cells if cell]
        return len(cells) > 1 and cells == list(map(str, range(len(cells))))


def tables_in(rows: Sequence[Row], separator: str, decimal: str | None, where: str) -> Catalogue:
    """The tables among these rows."""
    blocks = find_blocks(rows)
    if not blocks:
        raise InputError(f"{where} {'has no rows of numbers' if rows else 'is empty'}")
    return {
        f"lines {b.rows[0].line}-{b.rows[-1].line}": partial(table_of, b, separator, decimal, where)
        for b in blocks
    }


def find_blocks(rows: Sequence[Row]) -> list[Block]:
    """Each run of rows that have numbers where most rows have them."""
    numeric, width = _usual_shape(rows)
    blocks: list[Block] = []
    between: list[Row] = []
    for row in rows:
        numbers, words = (0, 0) if row.is_comment else _count(row, numeric)
        # A row with misprints still counts, so that it is refused and not passed over.
        continues = bool(blocks) and blocks[-1].is_sound and not between
        is_misprinted = len(row.cells) == width and (numbers >= words or continues)
        is_data = numbers > 0 and (not words or is_misprinted)
        if not is_data or (between and words and _is_units_row(row)):
            between.append(row)
            continue
        if not blocks or _starts_anew(between, blocks[-1], width):
            if blocks and not blocks[-1].is_sound:
                stray = blocks.pop()
                between = [*stray.above, *stray.rows, *between]
            blocks.append(Block(between))
        between = []
        blocks[-1].rows.append(row)
        blocks[-1].is_sound |= not words and numbers >= min(2, len(numeric))
    return [block for block in blocks if block.is_sound] or blocks[-1:]


def _usual_shape(rows: Sequence[Row]) -> tuple[tuple[int, ...], int]:
    """The positions at which most rows have numbers, and how many cells those rows have."""
    shapes: Counter[tuple[tuple[int, ...], int]] = Counter()
    for row in rows[:: len(rows) // 500 + 1]:
        numeric = tuple(i for i, cell in enumerate(row.cells) if is_number(cell))
        if numeric and not row.is_comment:
            # Of a title and a single row, the row is the one with fewer words.
            shapes[numeric, len(row.cells)] += 1 + 100 * len(numeric) ** 2 // len(row.cells)
    return shapes.most_common(1)[0][0] if shapes else ((), 0)


def _count(row: Row, numeric: Sequence[int]) -> tuple[int, int]:
    cells = [row.cells[i] for i in numeric if i < len(row.cells)]
    # A number inside an unknown LaTeX command must be refused, not taken for a title.
    others = [cell for cell in cells if not is_number(cell) and not _IN_MACRO.fullmatch(cell)]
    words = sum(cell.lower() not in BLANKS for cell in others)
    return len(cells) - len(others), words


def _is_units_row(row: Row) -> bool:
    return all(cell in ("", "1") or not re.match(r"[-+.]?\d", cell) for cell in row.cells) and any(
        is_unit(cell) for cell in row.cells if cell not in ("1", "-")
    )


def _starts_anew(between: Sequence[Row], block: Block, width: int) -> bool:
    """Text ends a table, unless it repeats what stood above it or is a mere comment."""
    if not between:
        return False
    earlier = [row.cells for row in block.above]
    for row in between:
        is_heading = len(row.cells) == width and sum(map(is_telling, row.cells)) > 0
        is_text = any(cell.strip("-=_+|:").lower() not in BLANKS for cell in row.cells)
        is_markup = row.cells[0].startswith("\\") and sum(map(bool, row.cells)) < max(width, 2)
        is_text = is_text and not is_markup
        if row.cells not in earlier and (is_heading if row.is_comment else is_text):
            return True
    return False


def table_of(block: Block, separator: str, decimal: str | None, where: str) -> Table:
    """The table of one block."""
    rows = _rectangle(block, separator, where)
    by_position = list(zip(*rows, strict=True))
    filled = [any(cells) for cells in by_position]
    header = find_header(block.above, filled, separator, where)
    marks = Marks.of((cell for cells in by_position for cell in cells), decimal)
    columns = [
        parse_column(name, cells, marks, unit)
        for (name, unit), cells, used in zip(header, by_position, filled, strict=True)
        if used or name
    ]
    lines = [row.line for row in block.rows]
    word = "line" if block.rows[0].text else "row"
    return Table(
        where,
        columns,
        lambda row: f"{word} {lines[row]}",
        starts_with_positions=block.starts_with_positions,
    )


def _rectangle(block: Block, separator: str, where: str) -> list[list[str]]:
    """The cells of all rows, brought to one width where that leaves no doubt."""
    rows = [row.cells for row in block.rows]
    if len(set(map(len, rows))) == 1:
        return rows
    if separator == "\t":
        aligned = [[cell for cell in cells if cell] for cells in rows]
        if len(set(map(len, aligned))) == 1:
            return aligned
    if separator == SPACE:
        rows = [_with_one_remark(cells) for cells in rows]
    numbers = [max(i + 1 for i, c in enumerate(cells) if is_number(c) or i == 0) for cells in rows]
    usual = Counter(numbers).most_common(1)[0][0]
    named = max((len(row.cells) for row in block.above[-2:] if not row.is_comment), default=0)
    for row, cells, count in zip(block.rows, rows, numbers, strict=True):
        if separator == SPACE:
            marked = all(cell.lower() in BLANKS for cell in cells[count:usual])
            doubtful = count > usual or len(cells) < usual or (count < usual and not marked)
        else:
            doubtful = count > max(usual, named) or (len(cells) > named > 1 and any(cells[named:]))
            doubtful = doubtful and count > usual
        if doubtful:
            raise InputError(
                f"{where}, line {row.line}: {row.text.strip()[:60]!r} has numbers in {count} "
                f"columns, but other rows in {usual}. Correct it, mark a missing number with -, "
                "or start the line with #"
            )
    width = max(map(len, rows))
    return [cells + [""] * (width - len(cells)) for cells in rows]


def _with_one_remark(cells: list[str]) -> list[str]:
    """Words after the numbers, such as 'Kubon et al. 2002', as one cell."""
    seen = False
    for i, cell in enumerate(cells):
        if seen and cell[:1].isalpha() and not is_number(cell) and cell.lower() not in BLANKS:
            return [*cells[:i], " ".join(cells[i:])]
        seen = seen or is_number(cell)
    return cells
