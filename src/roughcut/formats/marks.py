"""What people write in place of a missing value."""

ALWAYS_MISSING = ("", "?", "n/a", "N/A", "NaN", "nan", "null", "NULL", "<null>", "<NA>", "#N/A")

# Among numbers, dates and booleans only, in any case: among words these can be categories, as NA is North America.
MISSING_AMONG_VALUES = (
    *("na", "n.a.", "n/a", "nan", "nat", "none", "null", "missing"),
    *("-", "*", ".", "--", "\N{EN DASH}", "\N{EM DASH}"),
    *("#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"),
)
