"""What the studies share: their arguments, and where their tables and pictures go."""

import argparse
import warnings
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd

import roughcut as rc


class Study:
    """Reads `DATA [--out FOLDER] [--small]` from the command line."""

    def __init__(self, description: str | None) -> None:
        parser = argparse.ArgumentParser(description=description)
        parser.add_argument("data", type=Path, help="the folder of tables that docs/studies.md describes")
        parser.add_argument("--out", type=Path, default=Path("study-results"), help="where tables and pictures go")
        parser.add_argument("--small", action="store_true", help="a quick run, to check that the script works")
        arguments = parser.parse_args()
        self.data, self.out, self.small = arguments.data, arguments.out, arguments.small
        self.out.mkdir(parents=True, exist_ok=True)
        warnings.simplefilter("ignore", rc.RoughcutWarning)

    def read(self, name: str) -> tuple[pd.DataFrame, pd.Series]:
        """A table whose last column is its target."""
        frame = rc.read_table(self.data / name)
        return frame.iloc[:, :-1], frame.iloc[:, -1]

    def table(self, name: str, frame: pd.DataFrame) -> None:
        print(f"\n{name}\n{frame.round(3).to_string()}", flush=True)
        frame.to_csv(self.out / f"{name}.csv")

    def picture(self, name: str) -> None:
        plt.savefig(self.out / f"{name}.png", dpi=90)
        plt.close()
