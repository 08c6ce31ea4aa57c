"""Which attributes push a row towards the adverse outcome.

`adverse` settles the direction, `shares` splits each rule among its attributes, and `phrases` words a value. `plan`
holds all that as data, which `ranking` applies to rows and the SQL export writes out.
"""
