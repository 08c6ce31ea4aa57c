"""The command that watches new rows for drift."""


def monitor() -> None:
    """Compare new rows, without labels, with those that the model was fitted on."""
