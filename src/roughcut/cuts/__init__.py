"""Where to cut each column: the classical discretisers, and the search for cuts that predict well."""
