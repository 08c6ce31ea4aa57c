"""How fine the final rules are. A number tells far more about its row than a class or an event does."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Grain:
    # Two cuts are apart if this share of the rows lies between them.
    apart: float
    # A condition earns its place only if it turns away this share of the rows that the rule would have without it.
    turned_away: float
    # It must also gain this share of all that the rules explain, or on a long table every condition would pay.
    share_price: float
    # Picking among more categories than this finds more by chance, so each costs the logarithm of how many times more.
    few_categories: int
    # Of a wider table, the pool has the columns that the rules use, and then those that best explain what they leave.
    most_columns: int
    # The share that the rows' own targets have in the final weights of rules that imitate a teacher.
    targets_say: float
    # How many times the chosen rules are crossed with further conditions and slopes.
    crossings: int
    # Whether slopes reach far into the tails of their columns.
    tails: bool


COARSE = Grain(
    apart=0.06,
    turned_away=0.15,
    share_price=1.2e-3,
    few_categories=10,
    most_columns=32,
    targets_say=0.4,
    crossings=0,
    tails=False,
)
FINE = Grain(
    apart=0.03,
    turned_away=0.05,
    share_price=6e-4,
    few_categories=100,
    most_columns=48,
    targets_say=0.2,
    crossings=3,
    tails=True,
)
