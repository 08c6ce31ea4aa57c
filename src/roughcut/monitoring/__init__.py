"""How far new rows have drifted from those that a model was fitted on.

`bins` places a value in the model's profile. `counts` is the one pass over the rows: the counts of parts add up.
`findings` sets their sum beside the profile, by the index in `stability`. `text` and `Drift` present the result.
"""

from roughcut.monitoring.drift import Drift

__all__ = ["Drift"]
