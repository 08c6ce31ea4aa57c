"""The part of `RuleSet` that says why a row got its decision, and what would turn it."""

from roughcut.rules.reading import Reading


class Reasoning(Reading):
    pass
