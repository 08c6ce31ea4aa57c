"""The command line. Commands import what they need when they run, so that `--help` is instant."""

from roughcut.cli.app import main, start

__all__ = ["main", "start"]
