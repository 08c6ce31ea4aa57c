"""What the help shows, in order: the groups of commands, and each command's examples and panels of options."""

from dataclasses import dataclass

FIRST_STEPS = (
    "roughcut demo",
    "roughcut fit loans.csv --target default -o model.json --report page.html",
    "roughcut predict model.json new.csv -o predictions.csv",
)
COMMANDS = {
    "Learn rules": ("demo", "fit", "refit"),
    "Use a saved model": ("predict", "show", "evaluate", "monitor"),
    "Study a table": ("compare", "analyze", "convert"),
}


@dataclass(frozen=True)
class Layout:
    """`panels` has the names of the options under each title."""

    examples: tuple[str, ...]
    panels: dict[str, str]


_COMMON = "Common options"
_READING = {
    "Reading the file": "--na --separator --decimal --day-first --encoding --sheet --header --rename-duplicates "
    "--input-format"
}
_THRESHOLD = {"Choosing the threshold": "--positive --threshold --costs --budget --sensitivity --precision"}
_AS_FITTED = {"Columns": "--target --event --exposure --group --weight --weight-kind"}
_TYPES = {"Columns": "--ignore --type --ordered"}

LAYOUTS = {
    "demo": Layout(("roughcut demo",), {}),
    "fit": Layout(
        (
            "roughcut fit loans.csv --target default -o model.json --report page.html",
            "roughcut fit loans.csv --target default --method scorecard --max-rules 6",
        ),
        {
            _COMMON: "--target --output --report --ignore --max-rules --method --details",
            "A number, a count or a time as the target": "--loss --exposure --event --keep-wild",
            "Columns": "--type --ordered --special --weight --weight-kind",
            "Scoring the rules": "--folds --test --group --time --later --copies --by --lift --sizes",
            **_THRESHOLD,
            "Shaping the rules": "--min-support --max-conditions --slopes --monotone --cut --keep --force --forbid "
            "--balance --bags --set",
            "Output": "--scale --words --json",
            "For --method rough-set": "--cuts --partitions --objective --restarts",
            "For --method mlem2 or dominance": "--missing --approximation",
            "For --method mlem2": "--alpha --min-strength --min-plausibility --prune",
            "For --method dominance": "--gain --cost --epsilon",
            **_READING,
            "Running": "--seed --jobs --scheduler",
        },
    ),
    "refit": Layout(
        (
            "roughcut show model.json -o rules.txt",
            "roughcut refit model.json loans.csv --rules rules.txt -o edited.json",
        ),
        {_COMMON: "--rules --output --test --report", "More options": "--keep-wild --json", **_AS_FITTED, **_READING},
    ),
    "predict": Layout(
        ("roughcut predict model.json new.csv -o predictions.csv", "roughcut predict model.json new.csv --reasons 3"),
        {
            _COMMON: "--output --reasons --explain --like-input",
            "More columns": "--towards --changes-to --fixed --interval --at",
            "Deciding": "--positive --threshold --allow-unseen",
            **_READING,
        },
    ),
    "show": Layout(
        ("roughcut show model.json", "roughcut show model.json --format sql --table loans"),
        {
            _COMMON: "--format --output --words --scale",
            "For --format sql": "--table --dialect --reasons --interval --at",
        },
    ),
    "evaluate": Layout(
        (
            "roughcut evaluate model.json later.csv --by region",
            "roughcut evaluate model.json later.csv --budget 0.1 -o stricter.json",
        ),
        {
            _COMMON: "--by --report --output --json",
            **_THRESHOLD,
            **_AS_FITTED,
            **_READING,
            "Running": "--jobs --scheduler",
        },
    ),
    "monitor": Layout(
        ("roughcut monitor model.json new.csv", "roughcut monitor model.json new.csv --limit 0.25 --report drift.html"),
        {
            _COMMON: "--limit --report --json",
            "Columns": "--weight --weight-kind",
            **_READING,
            "Running": "--jobs --scheduler",
        },
    ),
    "compare": Layout(
        (
            "roughcut compare loans.csv --target default",
            "roughcut compare loans.csv --target default --method weighted,logistic",
        ),
        {
            _COMMON: "--target --method --report",
            "A number, a count or a time as the target": "--loss --exposure --event --positive",
            **_TYPES,
            "Scoring the methods": "--folds --group --copies",
            "Output": "--output --format --json",
            "For --method dominance": "--gain --cost",
            **_READING,
            "Running": "--seed --jobs --scheduler --checkpoint",
        },
    ),
    "analyze": Layout(
        ("roughcut analyze loans.csv --target default", "roughcut analyze loans.csv --target default --fuzzy"),
        {
            _COMMON: "--target --json",
            **_TYPES,
            "Rough sets": "--cuts --partitions --beta --missing --max-reducts --seed",
            "Dominance": "--gain --cost --epsilon",
            "Fuzzy rough sets": "--fuzzy --similarity --t-norm",
            **_READING,
        },
    ),
    "convert": Layout(
        ("roughcut convert loans.csv loans.parquet",),
        {
            _COMMON: "--to --target --formulas",
            **_TYPES,
            "Packing": "--pack --unpack --key --group-size --max-bits --passthrough",
            **_READING,
        },
    ),
}
