// Scores one case as rules/model does. A case maps names to numbers, texts, or null for missing.
"use strict";
const roughcut = JSON.parse(document.getElementById("data").textContent);

// The case as the schema reads it: whether each of the model's conditions holds, and a slope's steps.
roughcut.read = function (values) {
  const model = roughcut.model;
  const read = new Map(values);
  for (const [name, mark] of model.marks) if (read.get(name) === mark) read.set(name, null);
  for (const [name, code, typical] of model.unlearned) if (read.get(name) === code) read.set(name, typical);
  for (const [name, typical] of model.typical) read.set(name, read.get(name) ?? typical);

  function holds(condition) {
    const value = read.get(condition.attribute) ?? null;
    if (value === null) return condition.missing;
    if (condition.values !== null) return condition.values.includes(value) !== condition.negated;
    if (condition.codes.includes(value)) return false;
    const above = condition.low === null || (condition.low_closed ? value >= condition.low : value > condition.low);
    return above && (condition.high === null || (condition.high_closed ? value <= condition.high : value < condition.high));
  }

  const steps = ({ name, low, high, per }) => (Math.min(Math.max(read.get(name) ?? low, low), high) - low) / per;
  return { holds: model.conditions.map(holds), steps };
};

// The class that these probabilities lead to.
roughcut.choose = function (probabilities, { positive, threshold }) {
  const { preference, tie } = roughcut.model;
  if (threshold !== null && probabilities[positive] >= threshold - tie) return positive;
  const others = preference.filter((k) => threshold === null || k !== positive);
  const contenders = others.length ? others : preference;
  const best = Math.max(...contenders.map((k) => probabilities[k]));
  return contenders.find((k) => probabilities[k] >= best - tie);
};

// `matched` lists the rules that count, each with its effect in words and the size by which they are ranked.
roughcut.score = function ({ holds, steps }) {
  const model = roughcut.model;
  const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
  const zeros = () => model.classes.map(() => 0);
  const met = model.rules.map((rule) => rule.conditions.filter((at) => holds[at]).length);
  const matches = (at) => met[at] >= model.rules[at].needed;
  const everyRule = model.rules.map((_, at) => at);
  const amountOf = (at) => (model.rules[at].slope ? steps(model.rules[at].slope) : 1);

  // A number, a rate or a risk, with any interval and chances of surviving.
  function measured({ base, multiplies, inPercent, interval, hazards }) {
    const short = (number) => number.toLocaleString("en", { maximumSignificantDigits: 4 });
    const signed = (number) => (number > 0 ? "+" : "") + short(number);
    const inWords = (added) => (!multiplies ? signed(added) : inPercent ? `${signed(100 * Math.expm1(added))}%` : `\u00d7${short(Math.exp(added))}`);
    const added = everyRule.filter(matches).map((at) => [at, model.rules[at].weight * amountOf(at)]);
    const total = added.reduce((sofar, [, own]) => sofar + own, base);
    const prediction = multiplies ? Math.exp(total) : total;
    const band = interval && interval.limits.filter((limit) => prediction > limit).length;
    const end = (errors) => Math.max(multiplies ? prediction * errors[band] : prediction + errors[band], interval.floor ?? -Infinity);
    return {
      prediction,
      interval: interval && interval.errors.map(end),
      surviving: hazards.map(([time, hazard]) => [time, Math.exp(-prediction * hazard)]),
      matched: added.map(([at, own]) => ({ at, effect: inWords(own), size: Math.abs(own) })),
    };
  }
  if (model.combiner.kind === "measured") return measured(model.combiner);

  // Each way of combining gives the probabilities and the rules that count, or null if no rule answers.
  function bySum({ base, outputs, order, thresholds, scale }) {
    const totals = zeros();
    outputs.forEach((k, output) => (totals[k] = base[output]));
    const matched = everyRule.filter(matches).map((at) => {
      const { slope, scores, weight } = model.rules[at];
      const amount = amountOf(at);
      outputs.forEach((k, output) => (totals[k] += scores[output] * amount));
      const effect = (weight > 0 ? "+" : "") + (slope ? Number((weight * amount).toPrecision(3)) : weight);
      return { at, effect, size: Math.abs(weight * amount) };
    });
    const points = scale && Number(totals[outputs[0]].toFixed(9));
    if (scale) totals[outputs[0]] = (totals[outputs[0]] - scale.offset) / scale.factor;
    return { points, probabilities: thresholds ? byThresholds(totals[outputs[0]], order, thresholds) : softmax(totals), matched };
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
    const at = everyRule.find(matches);
    return at === undefined ? null : { probabilities: model.rules[at].scores, matched: [{ at, effect: "", size: 0 }] };
  }

  function countVotes(camps, voteOf) {
    const matched = everyRule
      .map((at) => ({ at, vote: voteOf(at, model.rules[at].weight) }))
      .filter(({ vote }) => vote > 0)
      .map(({ at, vote }) => ({ at, effect: Number(vote.toPrecision(4)) + (matches(at) ? "" : ", in part"), size: vote }));
    function byClass(camp) {
      const totals = zeros();
      for (const at of camp) totals[model.rules[at].about] += voteOf(at, model.rules[at].weight);
      return totals;
    }
    const cast = camps.map(byClass).filter((totals) => sum(totals) > 0);
    const probabilities = zeros().map((_, k) => sum(cast.map((totals) => totals[k] / sum(totals))) / cast.length);
    return cast.length ? { probabilities, matched } : null;
  }

  function byVote({ camps, partialMatching }) {
    const inPart = (at, weight) => met[at] * (weight / Math.max(model.rules[at].needed, 1));
    return countVotes(camps, (at, weight) => matches(at) * weight) ?? (partialMatching ? countVotes(camps, inPart) : null);
  }

  function byLimits({ order, floors, ceilings }) {
    const ranks = (rules) => rules.filter(([at]) => matches(at)).map(([, rank]) => rank).sort((a, b) => a - b);
    const limits = [...ranks(floors).slice(-1), ...ranks(ceilings).slice(0, 1)];
    const chosen = order[Math.floor(sum(limits) / limits.length)];
    const matched = everyRule.filter(matches).map((at) => ({ at, effect: "", size: 0 }));
    return limits.length ? { probabilities: zeros().map((_, k) => Number(k === chosen)), matched } : null;
  }

  const answer = { sum: bySum, first: byFirst, vote: byVote, limits: byLimits }[model.combiner.kind](model.combiner);
  const probabilities = answer ? answer.probabilities : model.combiner.fallback;
  return { probabilities, points: answer?.points, matched: answer ? answer.matched : [], abstains: !answer };
};
