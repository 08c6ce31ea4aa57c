"""A card for paper: a few conditions, each on one attribute and each worth whole points.

1. The weighted learner fits a *guide*, with one condition in each rule. If it finds nothing but noise, the card is
   empty. Otherwise its predictions smooth the labels.
2. `items` offers conditions on the guide's columns.
3. `choosing` picks among them, first with free weights and then with whole points.
4. `points` searches the points of those items and the worth of a point. It also serves a card that was edited.
5. `rounding` moves the cuts to rounder numbers, where that costs little.
"""

from roughcut.learners.scorecard.classifier import ScorecardClassifier

__all__ = ["ScorecardClassifier"]
