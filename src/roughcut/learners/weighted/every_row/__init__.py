"""Passes over all the rows of a table that was too long to be searched whole.

Each pass is a function of one part of the table, and a sum (see `Cases.add_up`). A round has these steps:

1. One pass applies the rules (`scoring`). It adds up the gradient of each weight, and the residuals in a `grid` over
   each column and each pair of columns.
2. `weights` takes a Newton step, with the curvatures of the sample, and drops the rules that were only its luck.
3. Boxes of the grid whose residuals are beyond chance are *suspects*. If there are any, another pass fetches their
   rows, on which `zoom` places exact cuts. The rules that pass `admission` are added, and a new round begins.
   The same pass fetches the rows around the sample's own rare rules, to place their cuts again.

`rounds` connects the steps, and `yardsticks` tells them what the sample says of the whole.
"""

from roughcut.learners.weighted.every_row.rounds import on_every_row

__all__ = ["on_every_row"]
