"""Writing a frame as a table in parts."""

from pathlib import Path

import numpy as np

PREDICTORS = ["age", "debt", "region"]


def written(frame, folder="parts", n_parts=3, format="parquet"):
    Path(folder).mkdir()
    for at, rows in enumerate(np.array_split(np.arange(len(frame)), n_parts)):
        getattr(frame.iloc[rows], f"to_{format}")(Path(folder, f"part-{at}.{format}"), index=False)
    return folder
