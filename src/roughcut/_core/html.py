"""Small tables for a notebook."""

import html
from collections.abc import Container, Sequence


def html_table(rows: Sequence[Sequence[str]], left: Container[int] = (0,), headed: bool = True) -> str:
    """If `headed`, the first row is the heading. Columns are right-aligned unless they are in `left`."""

    def row(cells: Sequence[str], tag: str) -> str:
        styles = (' style="text-align:left"' * (at in left) for at in range(len(cells)))
        texts = (f"<{tag}{style}>{html.escape(cell)}</{tag}>" for cell, style in zip(cells, styles, strict=True))
        return f"<tr>{''.join(texts)}</tr>"

    head = f"<thead>{row(rows[0], 'th')}</thead>" if headed else ""
    body = "".join(row(own, "td") for own in (rows[1:] if headed else rows))
    return f"<table>{head}<tbody>{body}</tbody></table>"


def html_block(*parts: str) -> str:
    return f"<div>{''.join(parts)}</div>"


def html_paragraph(text: str) -> str:
    return f"<p>{html.escape(text)}</p>" if text else ""
