"""Tables in parts: the files of a folder or a glob, an Arrow dataset, a lazy Polars frame or a Dask DataFrame.

`finding` lists the parts, of the `kinds` that there are, and `layout` reads any of them as a piece of one table.
`joined` reads them one after another, `passes` adds up a function of their batches, and `drawing` takes samples.
"""
