"""Learning from a table that is never held in memory.

A sample of it is typed and screened as any table is (`long_table`). That *pilot* then stands in for all rows
(`stand_in`), with weights that one pass makes exact (`census`). The learner's own passes go to the `whole`, which reads
each batch's `outcomes` and columns as the pilot's were read.
"""
