"""How a model records the choice of its threshold, with the figures that it reached."""

from dataclasses import replace

from roughcut.rules.model.model import AnyModel, Model

# The record's keys in `quality`, and its sentence in `validation`, begin with these.
KEY, OPENING = "threshold", "Threshold chosen for "


def has_choice(model: Model) -> bool:
    """False too if the model has been given another threshold since."""
    is_current = model.decision.positive is not None and model.quality.get(KEY) == model.decision.threshold
    return OPENING in model.validation and is_current


def without_choice(model: AnyModel) -> AnyModel:
    """The model without any record of how its threshold was chosen."""
    quality = {name: value for name, value in model.quality.items() if not name.startswith(KEY)}
    return replace(model, quality=quality, validation=model.validation.partition(OPENING)[0].removesuffix(". "))
