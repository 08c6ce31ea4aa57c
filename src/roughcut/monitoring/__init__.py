"""How far new rows have drifted from those that a model was fitted on."""
