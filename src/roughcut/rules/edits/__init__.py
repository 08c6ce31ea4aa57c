"""From edited rules, as text or as objects, to a model that holds them. `learners.refitting` then fits the weights."""
