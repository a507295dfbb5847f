"""The frame of a report: one HTML file, with no script and nothing to fetch."""

from base64 import b64encode
from collections.abc import Mapping
from html import escape
from importlib.resources import files

from matplotlib.figure import Figure

from noansatz.output.figures import rendered

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_WIDE_INCHES = 8


def page(title: str, sections: Mapping[str, str]) -> str:
    """The page of these sections, each a word and its HTML. Empty ones are left out."""
    shown = {name: content for name, content in sections.items() if content}
    links = "".join(f'<a href="#{name.lower()}">{name}</a>' for name in shown)
    body = "\n".join(
        f'<section id="{name.lower()}"><h2>{name}</h2>\n{content}</section>'
        for name, content in shown.items()
    )
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
        f"<title>{escape(title)}</title>\n"
        f"<style>\n{files(__package__).joinpath('report.css').read_text()}</style></head>\n"
        f"<body><h1>{escape(title)}</h1><nav>{links}</nav>\n{body}\n</body></html>\n"
    )


def hint_html(text: str) -> str:
    return f'<p class="hint">{text}</p>'


def figures_html(figures: Mapping[str, Figure]) -> str:
    images = (
        f'<figure class="{"wide" if figure.get_figwidth() > _WIDE_INCHES else ""}">'
        f'<img alt="{escape(caption)}" src="data:image/svg+xml;base64,'
        f'{b64encode(rendered(figure, ".svg", dpi=150)).decode()}">'
        f"<figcaption>{escape(caption)}</figcaption></figure>"
        for caption, figure in figures.items()
    )
    return f'<div class="figures">{"".join(images)}</div>' if figures else ""
