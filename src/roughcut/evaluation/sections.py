"""A result as titled tables and remarks, so that a terminal and a notebook show the same."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass

from roughcut._core.html import html_block, html_paragraph, html_table
from roughcut._core.text import aligned, printable


@dataclass(frozen=True, kw_only=True)
class Section:
    """A title, a table and remarks below it, any of which may be absent.

    The columns in `left` are left-aligned. If the table is `headed`, its first row is the heading.
    """

    title: str = ""
    rows: Sequence[Sequence[str]] = ()
    left: Container[int] = (0,)
    headed: bool = True
    remarks: Sequence[str] = ()

    def text(self) -> str:
        indent = "  " if self.rows else ""
        title = [printable(self.title)] if self.title else []
        remarks = [indent + printable(remark) for remark in self.remarks]
        return "\n".join([*title, *aligned(self.rows, self.left, indent), *remarks])

    def html(self) -> str:
        table = (
            html_table([list(map(printable, row)) for row in self.rows], self.left, self.headed) if self.rows else ""
        )
        remarks = (html_paragraph(printable(remark)) for remark in self.remarks)
        return html_block(html_paragraph(printable(self.title)), table, *remarks)


def as_text(sections: Iterable[Section]) -> str:
    return "\n\n".join(section.text() for section in sections)


def as_html(sections: Iterable[Section]) -> str:
    return html_block(*(section.html() for section in sections))
