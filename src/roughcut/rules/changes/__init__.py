"""The fewest, and then the smallest, changes that turn a decision.

`goals` says what is wanted, and `choices` which values a column may take. `moves` applies those to some rows, `bounds`
says how much each move can help at most, and `search` tries what is left. `turning` does the whole job.
"""
