"""A few overlapping rules whose weights add up.

A fit goes through these steps, each in the module named.

1. `estimator` checks the settings (`guidance` reads the user's rules and directions). `classifier`, `regressor` and
   `survival` each hand it one of the `objectives`, which is all that it knows of the target. `bins` turns the table
   into small integers, and `plan` makes a `task` of each output, such as a class against the rest, on all
   rows or on each bag of them.
2. `routes` learns each task. Forward selection first takes the *significant* rules, whose gain in deviance noise could
   not give, and `sharpening` moves their cuts onto sharp boundaries. Unless the signal is plain, `validation`
   cross-validates them against a boosted `teacher`, which starts from a `linear` fit. One of four routes follows:

   - none: nothing beats noise, so there are no rules;
   - significant: those rules are revised, and stand;
   - distilled: the teacher is better, so new rules are fitted to its predictions;
   - direct: the rows hold more than the rules can say, so as many as allowed are fitted to the targets.

   Of `many_classes`, only a few are validated, and the others take the brief route, with a short teacher.
   `kept` wraps this step, to shrink the weights of rules that the user keeps.
3. `compaction` chooses the rules again, at a price for each condition. `pooling` and `pool` offer every step and slope
   at a few `coarse` cuts, and the parts of the rules just found. `stepwise` picks among them, for all classes at once.
   Numbers get a finer `grain`, and `crossing` then offers slopes under conditions. `overlaps` tidies the slopes,
   and `required` adds rules for forced columns and special codes.
4. Of a long table, the steps so far saw a sample. Passes over `every_row` fit the weights, and add what it missed.
5. `assembly` fits the classes' weights to one another, averages the bags, and rounds the weights into a `Sum`. Ordered
   classes are a single task, and `ordinal` then places their thresholds.

Every route uses one `selection`: find a rule from histograms of gradients (`rule_kernels`, on `records`), `refit` all
the weights by Newton's method (`weight_kernels`), and keep the rule if the deviance falls by more than its price.
Only a `Loss` knows what a gradient or a deviance is (`losses`, `measured_losses`, `hazards`). The finished model
applies the matching `Link` of `rules.model.links`.
"""

from roughcut.learners.weighted.classifier import WeightedRuleClassifier
from roughcut.learners.weighted.regressor import WeightedRuleRegressor
from roughcut.learners.weighted.survival import WeightedRuleSurvival

__all__ = ["WeightedRuleClassifier", "WeightedRuleRegressor", "WeightedRuleSurvival"]
