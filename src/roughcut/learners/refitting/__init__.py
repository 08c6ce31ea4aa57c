"""Fitting a model's weights again, after its rules were edited or on other rows.

A learner's weights are smaller than its rows alone would make them, since its rules were chosen to fit those rows. A
plain fit would undo that. So the original rules get a plain fit too, and how far their own weights stay behind it, the
learner's *restraint*, is carried over to the plain fit of the edited ones.

    rows       reads the rows, and completes the schema from them
    checks     rules that match no row, or the same rows as another, or change their class
    restraint  how much of it is carried over
    problems   what each kind of sum is fitted to, in the weighted learner's losses
    weights    Newton's method, with fixed weights and signs
    sums       a sum of rules, from start to finish
    points     from log-odds back to a card or a credit scale
    counted    ordered lists and votes, which are counted and not fitted
"""

from dataclasses import replace

from roughcut.learners.refitting.checks import check_classes, with_idle_rules_fixed
from roughcut.learners.refitting.counted import check_countable, recounted_list, recounted_vote
from roughcut.learners.refitting.rows import Given, read_rows
from roughcut.learners.refitting.sums import refitted_sum, with_wild_values_tamed
from roughcut.rules import Combiner, First, Sum, Vote
from roughcut.rules.edits.draft import Draft
from roughcut.rules.edits.drafting import check_editable, unmeasured
from roughcut.rules.model.model import AnyModel
from roughcut.rules.model.score_profile import score_profile_of
from roughcut.table.target import Classes

__all__ = ["Given", "refitted"]


def refitted(model: AnyModel, draft: Draft, given: Given) -> AnyModel:
    check_editable(model)
    check_countable(model)
    rows = read_rows(model, draft, given)
    if not given.keep_wild:
        rows = replace(rows, cases=with_wild_values_tamed(rows.cases))
    cases, entries = rows.cases, with_idle_rules_fixed(model, draft.entries, rows.cases)
    combiner: Combiner
    if isinstance(model.combiner, Sum):
        combiner = refitted_sum(model.combiner, entries, rows)
    elif isinstance(model.combiner, First):
        combiner = recounted_list(model.combiner, entries, rows)
    else:
        assert isinstance(model.combiner, Vote)
        combiner = recounted_vote(model.combiner, entries, cases, draft.original)
    decision = model.decision
    if isinstance(model.target, Classes):
        decision = replace(decision, base_rates=tuple(cases.prior.tolist()))
    tally = cases.target.summary(cases.tally).tally
    model = replace(unmeasured(model), combiner=combiner, schema=rows.schema, tally=tally, decision=decision)
    if isinstance(combiner, First):
        check_classes(model, entries)
    return replace(model, score_profile=score_profile_of(model, cases))
