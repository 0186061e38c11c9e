"""A report as one self-contained page, with its plots and its table also saved as files of their own."""

import base64
import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import matplotlib as mpl
from matplotlib.figure import Figure

Row = Mapping[str, str | float]


class Card(NamedTuple):
    label: str
    value: str
    note: str


class Picture(NamedTuple):
    file_stem: str
    caption: str
    figure: Figure


class Page:
    """Collects parts in order. Every string is shown as text."""

    def __init__(self, folder: Path, title: str) -> None:
        self._folder, self._title = folder, title
        self._parts = [_tag("h1", title)]

    def heading(self, text: str) -> None:
        self._parts.append(_tag("h2", text))

    def paragraph(self, text: str) -> None:
        self._parts.append(_tag("p", text))

    def cards(self, cards: Iterable[Card]) -> None:
        items = (
            f"<div>{_tag('dt', label)}{_tag('dd', value)}{_tag('dd', note)}</div>"
            for label, value, note in cards
        )
        self._parts.append(f"<dl>{''.join(items)}</dl>")

    def pictures(self, pictures: Iterable[Picture]) -> None:
        self._parts.append('<div class="pictures">')
        for file_stem, caption, figure in pictures:
            svg = _svg(figure)
            (self._folder / f"{file_stem}.svg").write_bytes(svg)
            source = f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"
            image = f'<img alt="{escape(caption)}" src="{source}">'
            self._parts.append(f"<figure>{image}{_tag('figcaption', caption)}</figure>")
        self._parts.append("</div>")

    def table(
        self, rows: Sequence[Row], columns: Mapping[str, tuple[str, str]], marked: Sequence[bool]
    ) -> None:
        """`columns` gives each key's title and format; a column with no format is text."""

        def line(cell: str, texts: Iterable[str]) -> str:
            kinds = ("number" if form else "" for _, form in columns.values())
            return "".join(_tag(cell, text, kind) for text, kind in zip(texts, kinds, strict=True))

        self._parts.append(
            f'<div class="table"><table><tr>{line("th", (title for title, _ in columns.values()))}</tr>'
        )
        for row, is_marked in zip(rows, marked, strict=True):
            cells = line("td", (format(row[key], form) for key, (_, form) in columns.items()))
            self._parts.append(f'<tr class="marked">{cells}</tr>' if is_marked else f"<tr>{cells}</tr>")
        self._parts.append("</table></div>")

    def save(self) -> None:
        style = files(__package__).joinpath("page.css").read_text(encoding="utf-8")
        head = (
            '<!doctype html><html lang="en"><meta charset="utf-8">'
            '<meta name="viewport" content="width=device-width, initial-scale=1">'
            f"{_tag('title', self._title)}<style>{style}</style>"
        )
        (self._folder / "index.html").write_text("\n".join([head, *self._parts, "</html>"]), encoding="utf-8")


def write_csv(path: Path, rows: Sequence[Row]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(rows[0])
        writer.writerows(map(_cell, row.values()) for row in rows)


def _cell(value: str | float) -> str | float:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    if isinstance(value, str):
        return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value
    return round(value, 5)


def _tag(name: str, text: str, kind: str = "") -> str:
    attribute = f' class="{kind}"' if kind else ""
    return f"<{name}{attribute}>{escape(text)}</{name}>"


def _svg(figure: Figure) -> bytes:
    """The same figure always gives the same bytes."""
    buffer = io.BytesIO()
    with mpl.rc_context({"svg.hashsalt": "pilotage"}):
        figure.savefig(buffer, format="svg", metadata={"Date": None})
    return buffer.getvalue()
