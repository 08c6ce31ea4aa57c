// Scores one case as rules/model does. A case maps names to numbers, texts, or null for missing.
"use strict";
const roughcut = JSON.parse(document.getElementById("data").textContent);

roughcut.score = function (values) {
  const model = roughcut.model;
  const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
  const typical = new Map(model.typical);
  const zeros = () => model.classes.map(() => 0);

  const standIn = (name) => model.unlearned.find(([own, code]) => own === name && code === values.get(name))?.[2];
  const valueOf = (name) => standIn(name) ?? values.get(name) ?? typical.get(name) ?? null;

  function holds(condition) {
    const value = valueOf(condition.attribute);
    if (value === null) return condition.missing;
    if (condition.values !== null) return condition.values.includes(value) !== condition.negated;
    if (condition.codes.includes(value)) return false;
    const above = condition.low === null || (condition.low_closed ? value >= condition.low : value > condition.low);
    return above && (condition.high === null || (condition.high_closed ? value <= condition.high : value < condition.high));
  }

  const met = model.rules.map((rule) => rule.conditions.filter(holds).length);
  const fires = (at) => met[at] >= model.rules[at].needed;
  const everyRule = model.rules.map((_, at) => at);

  function amountOf(at) {
    const { slope } = model.rules[at];
    return slope ? (Math.min(valueOf(slope.name), slope.high) - slope.low) / slope.per : 1;
  }

  // A number, a rate or a risk, with any interval and chances of surviving.
  function measured({ base, multiplies, inPercent, interval, hazards }) {
    const short = (number) => Number(number.toPrecision(4));
    const signed = (number) => (number > 0 ? "+" : "") + short(number);
    const inWords = (added) => (!multiplies ? signed(added) : inPercent ? `${signed(100 * Math.expm1(added))}%` : `\u00d7${short(Math.exp(added))}`);
    const added = everyRule.filter(fires).map((at) => [at, model.rules[at].weight * amountOf(at)]);
    const total = added.reduce((sofar, [, own]) => sofar + own, base);
    const prediction = multiplies ? Math.exp(total) : total;
    const band = interval && interval.limits.filter((limit) => prediction > limit).length;
    const end = (errors) => Math.max(multiplies ? prediction * errors[band] : prediction + errors[band], interval.floor ?? -Infinity);
    return {
      prediction,
      interval: interval && interval.errors.map(end),
      surviving: hazards.map(([time, hazard]) => [time, Math.exp(-prediction * hazard)]),
      fired: added.map(([at, own]) => ({ at, effect: inWords(own) })),
    };
  }
  if (model.combiner.kind === "measured") return measured(model.combiner);

  // Each way of combining gives the probabilities and the rules that count, or null if no rule answers.
  function bySum({ base, outputs, order, thresholds, scale }) {
    const totals = zeros();
    outputs.forEach((k, output) => (totals[k] = base[output]));
    const fired = everyRule.filter(fires).map((at) => {
      const { slope, scores, weight } = model.rules[at];
      const amount = amountOf(at);
      outputs.forEach((k, output) => (totals[k] += scores[output] * amount));
      return { at, effect: (weight > 0 ? "+" : "") + (slope ? Number((weight * amount).toPrecision(3)) : weight) };
    });
    const points = scale && Number(totals[outputs[0]].toFixed(9));
    if (scale) totals[outputs[0]] = (totals[outputs[0]] - scale.offset) / scale.factor;
    return { points, probabilities: thresholds ? byThresholds(totals[outputs[0]], order, thresholds) : softmax(totals), fired };
  }

  function softmax(totals) {
    const odds = totals.map((total) => Math.exp(total - Math.max(...totals)));
    return odds.map((own) => own / sum(odds));
  }

  function byThresholds(total, order, thresholds) {
    const above = [1, ...thresholds.map((threshold) => 1 / (1 + Math.exp(threshold - total))), 0];
    return zeros().map((_, k) => above[order.indexOf(k)] - above[order.indexOf(k) + 1]);
  }

  function byFirst() {
    const at = everyRule.find(fires);
    return at === undefined ? null : { probabilities: model.rules[at].scores, fired: [{ at, effect: "" }] };
  }

  function countVotes(camps, voteOf) {
    const fired = everyRule
      .map((at) => ({ at, vote: voteOf(at, model.rules[at].weight) }))
      .filter(({ vote }) => vote > 0)
      .map(({ at, vote }) => ({ at, effect: Number(vote.toPrecision(4)) + (fires(at) ? "" : ", in part") }));
    const byClass = (camp) => zeros().map((_, k) => sum(camp.map((at) => voteOf(at, model.rules[at].scores[k]))));
    const cast = camps.map(byClass).filter((totals) => sum(totals) > 0);
    const probabilities = zeros().map((_, k) => sum(cast.map((totals) => totals[k] / sum(totals))) / cast.length);
    return cast.length ? { probabilities, fired } : null;
  }

  function byVote({ camps, partialMatching }) {
    const inPart = (at, weight) => met[at] * (weight / Math.max(model.rules[at].needed, 1));
    return countVotes(camps, (at, weight) => fires(at) * weight) ?? (partialMatching ? countVotes(camps, inPart) : null);
  }

  function byLimits({ order, floors, ceilings }) {
    const ranks = (rules) => rules.filter(([at]) => fires(at)).map(([, rank]) => rank).sort((a, b) => a - b);
    const limits = [...ranks(floors).slice(-1), ...ranks(ceilings).slice(0, 1)];
    const chosen = order[Math.floor(sum(limits) / limits.length)];
    const fired = everyRule.filter(fires).map((at) => ({ at, effect: "" }));
    return limits.length ? { probabilities: zeros().map((_, k) => Number(k === chosen)), fired } : null;
  }

  const answer = { sum: bySum, first: byFirst, vote: byVote, limits: byLimits }[model.combiner.kind](model.combiner);
  const probabilities = answer ? answer.probabilities : model.combiner.fallback;
  const best = Math.max(...model.contenders.map((k) => probabilities[k]));
  const reached = model.threshold !== null && probabilities[model.positive] >= model.threshold - model.tie;
  const chosen = reached ? model.positive : model.contenders.find((k) => probabilities[k] >= best - model.tie);
  return { probabilities, points: answer?.points, chosen, fired: answer ? answer.fired : [], abstains: !answer };
};
