"""How fine the final rules are. A number tells far more about its row than a class or an event does."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Grain:
    # Two cuts are apart if this share of the rows lies between them.
    apart: float
    # A condition earns its place only if it turns away this share of the rows that the rule would have without it.
    turned_away: float
    # A condition must gain this much deviance against the targets themselves, which a few far numbers soon give.
    direct_price: float
    # It must also gain this share of all that the rules explain, or on a long table every condition would pay.
    share_price: float
    # Picking among more categories than this finds more by chance, so each costs the logarithm of how many times more.
    few_categories: int
    # Of a wider table, the pool has the columns that the rules use, and then those that best explain what they leave.
    most_columns: int
    # The teacher is boosted for at most so many rounds, and stops after so many without a gain on the folds.
    teacher_rounds: int
    teacher_patience: int
    # The share that the rows' own targets have in the final weights of rules that imitate a teacher.
    targets_say: float
    # How many times the chosen rules are crossed with further conditions and slopes.
    crossings: int
    # An entry of which the chosen ones explain all but this share would only repeat them.
    least_new: float
    # A slope ends at no more than this many of a column's cuts.
    knots: int
    # Whether slopes reach far into the tails of their columns.
    tails: bool


COARSE = Grain(
    apart=0.06,
    turned_away=0.15,
    direct_price=3.0,
    share_price=1.2e-3,
    few_categories=10,
    most_columns=32,
    teacher_rounds=40,
    teacher_patience=3,
    targets_say=0.4,
    crossings=0,
    least_new=0.03,
    knots=14,
    tails=False,
)
FINE = Grain(
    apart=0.03,
    turned_away=0.05,
    direct_price=10.0,
    share_price=6e-4,
    few_categories=100,
    most_columns=48,
    teacher_rounds=24,
    teacher_patience=2,
    targets_say=0.2,
    crossings=3,
    least_new=0.003,
    knots=12,
    tails=True,
)
