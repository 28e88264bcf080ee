"""Pieces of HTML for the pages and the report. Every text given to them is escaped."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import NamedTuple

from ljweb.figures.style import Chart
from ljweb.resources import ASSETS

STYLE = (ASSETS / "report/markup.css").read_text("utf-8")

MOST_ROWS = 500
_LONGEST_FIGURE = 24

Part = str | Chart  # HTML, or a Vega-Lite chart


class Card(NamedTuple):
    pictures: Sequence[str]  # data URLs
    title: object
    lines: Sequence[object] = ()
    flag: str = ""


def paragraphs(texts: Iterable[str], kind: str = "") -> str:
    """`kind` is "note" for small print, or "caution"."""
    inner = "".join(f'<p class="{kind}">{escape(text)}</p>' for text in texts)
    return f'<div class="lj">{inner}</div>' if inner else ""


def bullets(texts: Iterable[str]) -> str:
    return f'<div class="lj"><ul>{"".join(_tag("li", text) for text in texts)}</ul></div>'


def tiles(figures: Iterable[tuple[str, str, str]]) -> str:
    """Large figures, each as (what it is, the figure, a remark). The first stands out."""
    inner = "".join(
        f"<div>{_tag('span', what)}{_tag('b', figure)}{_tag('span', remark)}</div>"
        for what, figure, remark in figures
    )
    return f'<div class="lj tiles">{inner}</div>'


def heading(text: str) -> str:
    return _tag("h3", text, "lj")


def checklist(items: Iterable[tuple[bool, str, str]]) -> str:
    """Statements, each as (whether it holds, the statement, the evidence)."""
    badges = {True: _tag("span", "✓ holds"), False: _tag("span", "✗ fails", "no")}
    inner = "".join(
        f"<dt>{badges[holds]}{escape(statement)}</dt>{_tag('dd', evidence)}"
        for holds, statement, evidence in items
    )
    return f'<dl class="lj">{inner}</dl>'


def table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    def cell(value: object) -> str:
        return _tag("td", value, "figure" if len(str(value)) <= _LONGEST_FIGURE else "")

    head = "".join(_tag("th", name) for name in header)
    body = "".join(f"<tr>{''.join(map(cell, row))}</tr>" for row in rows[:MOST_ROWS])
    more = [f"And {len(rows) - MOST_ROWS:,} more."] if len(rows) > MOST_ROWS else []
    return f'<div class="lj table"><table><tr>{head}</tr>{body}</table></div>{paragraphs(more, "note")}'


def cards(items: Sequence[Card]) -> str:
    """A grid of captioned pictures."""
    wide = " wide" if any(len(card.pictures) > 1 for card in items) else ""
    return f'<div class="lj cards{wide}">{"".join(map(_card, items))}</div>'


def _card(card: Card) -> str:
    pictures = "".join(f'<img alt="" src="{escape(url)}">' for url in card.pictures)
    caption = _tag("b", card.title) + "".join(_tag("span", line) for line in card.lines)
    flag = _tag("mark", card.flag) if card.flag else ""
    return f'<figure><div class="pictures">{pictures}</div>{flag}<figcaption>{caption}</figcaption></figure>'


def _tag(name: str, text: object, kind: str = "") -> str:
    return f"<{name}{kind and f' class={kind}'}>{escape(str(text))}</{name}>"
