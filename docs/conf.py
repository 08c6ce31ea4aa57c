"""How Sphinx builds the manual as a site: `sphinx-build -W docs site`.

The pages are plain Markdown, so that they read well in the repository too. What only the site needs is added here.
"""

import re
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx

import roughcut

project = "roughcut"
release = roughcut.__version__

extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
myst_heading_anchors = 4
# Only dashes are made typographic, so that quoted values can be copied.
smartquotes_action = "D"
highlight_language = "none"

# In a docstring, `this` is code.
default_role = "code"
add_module_names = False
autodoc_typehints = "none"
autodoc_default_options = {"members": True, "inherited-members": True}
napoleon_google_docstring = False
napoleon_use_param = napoleon_use_rtype = False
napoleon_custom_sections = [("Attributes", "params_style")]
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"roughcut {release}"
html_static_path = ["_static"]
html_css_files = ["manual.css"]
html_copy_source = False
html_show_copyright = False
html_use_index = False

DOCS = Path(__file__).resolve().parent
# The site's names for the pages that it takes from the top of the repository.
INCLUDED = {"changelog": DOCS.parent / "CHANGELOG.md", "contributing": DOCS.parent / "CONTRIBUTING.md"}
LINK = re.compile(r"\[(?P<text>[^\]]+)\]\((?!https?:|#)(?P<path>[^)#]+)(?P<anchor>[^)]*)\)")
LISTED_PAGE = re.compile(rf"(?m)^- {LINK.pattern}")


def with_site_links(text: str, folder: Path) -> str:
    """Point each link at the site's own copy of its page. A link to any other file of the repository becomes text."""

    copies = {original: DOCS / f"{name}.md" for name, original in INCLUDED.items()}

    def relink(link: re.Match[str]) -> str:
        target = (folder / link["path"]).resolve()
        target = copies.get(target, target)
        if target.is_relative_to(DOCS):
            return f"[{link['text']}](/{target.relative_to(DOCS).as_posix()}{link['anchor']})"
        return link["text"] if target.exists() else link[0]

    return LINK.sub(relink, text)


def navigation(text: str, captions: bool) -> str:
    """The side bar's entries for the pages that a page lists, in a group for each of its headings."""
    trees = []
    for section in text.split("\n## ")[1:]:
        entries = [f"{page['text']} <{page['path']}>" for page in LISTED_PAGE.finditer(section)]
        if entries:
            caption = f":caption: {section.splitlines()[0]}" if captions else ""
            trees.append("\n".join(["", "```{toctree}", ":hidden:", caption, "", *entries, "```", ""]))
    return "".join(trees)


def prepare_page(app: Sphinx, name: str, source: list[str]) -> None:
    if name in INCLUDED:
        source[0] = with_site_links(INCLUDED[name].read_text(encoding="utf-8"), DOCS.parent)
    else:
        source[0] = with_site_links(source[0], (DOCS / name).parent)
    if name in ("index", "api", "studies"):
        source[0] += navigation(source[0], captions=name == "index")


def is_not_ours(app: Sphinx, what: str, name: str, member: Any, skip: bool, options: Any) -> bool:
    """Leave out what a class inherits from scikit-learn or Python, and the fields that its docstring lists."""
    function = getattr(member, "fget", None) or getattr(member, "func", member)
    return skip or not (callable(function) and (getattr(function, "__module__", None) or "").startswith("roughcut."))


def escape_shapes(app: Sphinx, what: str, name: str, member: Any, options: Any, lines: list[str]) -> None:
    """Sphinx would take the name in a shape such as (n_features_in_,) for a link."""
    lines[:] = [re.sub(r"(shape \(\w+)_,", r"\1\\_,", line) for line in lines]


def setup(app: Sphinx) -> None:
    app.connect("source-read", prepare_page)
    app.connect("autodoc-skip-member", is_not_ours)
    app.connect("autodoc-process-docstring", escape_shapes)
