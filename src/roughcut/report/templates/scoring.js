// The steps of a RuleSet, as in rules/scoring.py. A case maps names to numbers, texts, or null for missing.
"use strict";
const roughcut = JSON.parse(document.getElementById("data").textContent);

roughcut.score = function (values) {
  const model = roughcut.model;
  const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
  const typical = new Map(model.typical);
  const zeros = () => model.classes.map(() => 0);

  function holds(condition) {
    const value = values.get(condition.attribute) ?? typical.get(condition.attribute) ?? null;
    if (value === null) return condition.missing;
    if (condition.values !== null) return condition.values.includes(value) !== condition.negated;
    const above = condition.low === null || (condition.low_closed ? value >= condition.low : value > condition.low);
    return above && (condition.high === null || (condition.high_closed ? value <= condition.high : value < condition.high));
  }

  const met = model.rules.map((rule) => rule.conditions.filter(holds).length);
  const fires = (at) => met[at] >= model.rules[at].needed;

  function addUp(step, ballot, fired) {
    const totals = step.base ? [...step.base] : zeros();
    for (const at of ballot) {
      const rule = model.rules[at];
      const amount = step.kind === "partial-vote" ? met[at] * (rule.weight / Math.max(rule.needed, 1)) : fires(at) * rule.weight;
      totals[rule.receiver] += amount;
      if (amount !== 0) fired.push({ at, amount, partly: !fires(at) });
    }
    return totals;
  }

  function apply(step) {
    const fired = [];
    if (step.kind === "first") {
      const at = step.ballots[0].find(fires);
      return at === undefined ? null : { probabilities: model.rules[at].probabilities, fired: [{ at }] };
    }
    if (step.kind === "log-odds") {
      const totals = addUp(step, step.ballots[0], fired);
      const odds = totals.map((total) => Math.exp(total - Math.max(...totals)));
      return { probabilities: odds.map((own) => own / sum(odds)), fired };
    }
    const cast = step.ballots.map((ballot) => addUp(step, ballot, fired)).filter((totals) => sum(totals) > 0);
    const probabilities = zeros().map((_, k) => sum(cast.map((totals) => totals[k] / sum(totals))) / cast.length);
    return cast.length ? { probabilities, fired } : null;
  }

  const answer = model.steps.reduce((found, step) => found ?? apply(step), null);
  const probabilities = answer ? answer.probabilities : model.fallback;
  const limited = model.threshold !== null;
  const order = model.preference.filter((k) => !limited || k !== model.positive_index || model.classes.length === 1);
  const best = Math.max(...order.map((k) => probabilities[k]));
  const reached = limited && probabilities[model.positive_index] >= model.threshold - model.tie;
  const chosen = reached ? model.positive_index : order.find((k) => probabilities[k] >= best - model.tie);
  return { probabilities, chosen, fired: answer ? answer.fired : [], abstains: !answer };
};
