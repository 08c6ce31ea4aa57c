// Gives one case's reasons as rules/reasons/ranking.py does, from the same plan.
"use strict";

// `chosen` is the class that the model itself predicts. The result is null if the page has no plan for that class.
roughcut.reasons = function ({ holds, steps }, chosen) {
  const { reasons, rules } = roughcut.model;
  const plan = reasons.byClass ? reasons.plans.find((own) => own.adverse === chosen) : reasons.plans[0];
  if (!plan) return null;
  const allHold = (conditions) => conditions.every((at) => holds[at]);
  const isMet = reasons.premises.map(allHold);
  const firstRule = [...rules.map((rule) => allHold(rule.conditions)), true].indexOf(true);

  function effectOf({ counted, effects, times, firstStep }) {
    const state = counted.reduce((sofar, [premise, step]) => sofar + isMet[premise] * step, firstRule * firstStep);
    const effect = effects[Math.min(state, effects.length - 1)];
    return times ? effect * (steps(times.slope) * isMet[times.premise]) : effect;
  }

  function reasonOf({ name, shares, phrases }) {
    const total = shares.reduce((sofar, share) => sofar + effectOf(share), 0);
    const [, text] = phrases.find(([premise]) => premise === null || isMet[premise]);
    return { name, text, effect: Math.trunc(total * plan.partsInOne + 0.5) / plan.partsInOne };
  }

  const ranked = (factors) => factors.map(reasonOf).filter(({ effect }) => effect > 0).sort((a, b) => b.effect - a.effect).slice(0, plan.n);
  const found = ranked(plan.factors);
  const inReserve = !found.length && chosen === plan.adverse && plan.reserves.length > 0;
  return { goal: plan.goal, inReserve, found: inReserve ? ranked(plan.reserves) : found };
};
