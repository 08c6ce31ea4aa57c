"""Every public name has a docstring that numpydoc accepts."""

import inspect
from enum import EnumType
from functools import cached_property

import pytest
from numpydoc.validate import validate

import roughcut

# An extended summary, See Also and Examples are optional, and the quotes may share a line with the text.
NOT_REQUIRED = {"ES01", "SA01", "EX01", "GL01", "GL02"}
# A property needs only a summary: these two say that there is none.
NO_SUMMARY = {"GL08", "SS01"}


def is_property(member):
    return isinstance(member, property | cached_property)


def is_ours(member):
    """Whether roughcut wrote this method or property, which those from scikit-learn or `list` fail."""
    if is_property(member):
        member = member.fget if isinstance(member, property) else member.func
    return inspect.isroutine(member) and (getattr(member, "__module__", None) or "").startswith("roughcut.")


def public_objects():
    """Each public class, function, method and property, by its full name."""
    modules = {"roughcut": roughcut} | {
        f"roughcut.{own}": getattr(roughcut, own) for own in ("sets", "search", "plots")
    }
    found = {}
    for prefix, module in modules.items():
        for name in module.__all__:
            exported = getattr(module, name)
            if exported in found.values() or not callable(exported):
                continue
            found[f"{prefix}.{name}"] = exported
            for member_name, member in inspect.getmembers(exported) if inspect.isclass(exported) else ():
                if not member_name.startswith("_") and is_ours(member):
                    found[f"{prefix}.{name}.{member_name}"] = member
    return found


PUBLIC = public_objects()


def test_the_search_finds_our_names_and_no_others():
    assert {
        "roughcut.write_table",
        "roughcut.plots.plot_roc",
        "roughcut.sets.Reducts.complete",
        "roughcut.search.Genetic.run",
        "roughcut.BooleanConverter.transform",
    } <= set(PUBLIC)
    assert not {"roughcut.BooleanConverter.get_params", "roughcut.sets.Reducts.append"} & set(PUBLIC)


@pytest.mark.parametrize("name", PUBLIC)
def test_docstring(name):
    errors = [(code, message) for code, message in validate(name)["errors"] if code not in NOT_REQUIRED]
    if is_property(PUBLIC[name]):
        errors = [(code, message) for code, message in errors if code in NO_SUMMARY]
    elif isinstance(PUBLIC[name], EnumType):  # Its signature is Python's own, for making new enumerations.
        errors = [(code, message) for code, message in errors if code != "PR01"]
    assert not errors
