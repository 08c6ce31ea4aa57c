"""The part of `RuleSet` that takes edited rules, and fits their weights again."""

from roughcut.rules.reading import Reading


class Editing(Reading):
    pass
