"""The model itself: conditions, rules, the ways to combine them, and the decision. It knows no text or export."""
