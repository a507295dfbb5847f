"""The verdict as HTML, for notebooks and reports."""

from collections.abc import Iterable
from html import escape

from noansatz.output.summary import Summary, Table


def as_html(text: object) -> str:
    """Text that stays text, also where a notebook typesets $mathematics$."""
    return escape(str(text)).replace("$", "<span>$</span>")


def table_html(table: Table) -> str:
    def row(cells: Iterable[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{as_html(cell)}</{tag}>" for cell in cells) + "</tr>"

    body = "".join(row(cells, "td") for cells in table.rows)
    return (
        '<div style="overflow-x:auto">'
        f"<table><thead>{row(table.header, 'th')}</thead><tbody>{body}</tbody></table></div>"
    )


def summary_html(summary: Summary) -> str:
    """A fragment that needs no style sheet, and suits light and dark pages."""

    def marked(text: str, colour: str) -> str:
        style = f"border-left:4px solid {colour};background:{colour}1a;padding:.4em .7em"
        return f'<p style="{style}">{text}</p>'

    colour = "#d03030" if summary.warnings else "#2a9050"
    notes = "".join(f"<li>{as_html(note)}</li>" for note in summary.notes)
    parts = [
        marked(f"<strong>{as_html(summary.headline)}</strong>", colour),
        *(marked(f"<strong>WARNING:</strong> {as_html(one)}", colour) for one in summary.warnings),
        f"<p>{'<br>'.join(map(as_html, summary.facts))}</p>",
        *map(table_html, summary.tables),
        f"<ul>{notes}</ul>" * bool(notes),
    ]
    return f'<div class="noansatz-verdict">{"".join(parts)}</div>'
