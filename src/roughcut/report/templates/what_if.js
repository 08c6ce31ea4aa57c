// The what-if panel. Users' text only ever goes into textContent and value.
"use strict";
const NUMERAL = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
const UNFINISHED = Symbol("unfinished");
const CLASSES_SHOWN = 6;
const short = (number) => number.toLocaleString("en", Math.abs(number) < 1000 ? { maximumSignificantDigits: 4 } : { maximumFractionDigits: 0 });

const plainNumber = (text) => (NUMERAL.test(text) && Number.isFinite(Number(text)) ? Number(text) : null);

// The number that a text is in the form of the model's own table, such as 1.234,5, or null if it is none.
function ownNumber(text, { decimal, thousands }) {
  const [whole, ...fraction] = text.split(decimal);
  const [first, ...groups] = thousands ? whole.replace(/\s/g, " ").split(thousands) : [whole];
  const isGrouped = /^[+-]?[1-9]\d{0,2}$/.test(first) && groups.every((group) => /^\d{3}$/.test(group));
  if ((groups.length && !isGrouped) || [first, ...fraction].join("").includes(".")) return null;
  return plainNumber([[first, ...groups].join(""), ...fraction].join("."));
}

// Each gives a field's controls, a function that reads its value, a hint, and a function that says why input is unfinished.
// A number is typed as text, since a browser's own number field would turn 6,5 into 65 unasked.
function numberField(field) {
  const written = (number) => String(number).replace(".", field.decimal);
  const box = element("input", { type: "text", placeholder: "missing", spellcheck: false, value: written(field.start ?? "") });
  const slider = element("input", { type: "range", min: field.min, max: field.max, step: field.step, tabIndex: -1, ariaHidden: "true" });
  // The rules are printed with a decimal point, so that form is read too.
  const readings = () => [...new Set([ownNumber(box.value.trim(), field), plainNumber(box.value.trim())])].filter((number) => number !== null);
  function read() {
    if (box.value.trim() === "") return null;
    return readings().length === 1 ? readings()[0] : UNFINISHED;
  }
  function fault() {
    if (readings().length > 1) return `This could be ${readings().map(written).join(" or ")}. Write the one that you mean.`;
    return field.thousands ? `Write a number like 1${field.thousands}234${field.decimal}5 or 1234${field.decimal}5.` : "Write a number like 1234.5, with no comma.";
  }
  slider.value = field.start ?? "";
  slider.addEventListener("input", () => (box.value = written(Number(Number(slider.value).toPrecision(12)))));
  box.addEventListener("input", () => typeof read() === "number" && (slider.value = read()));
  return { controls: [box, slider], read, hint: field.codes && `Special codes: ${field.codes}`, fault };
}

function dateField(field) {
  const [type, time] = field.hasTimes ? ["datetime-local", "T00:00"] : ["date", ""];
  const box = element("input", { type, step: field.hasTimes ? "any" : 1, max: `9999-12-31${time}`, className: "wide" });
  if (new Date(field.min * 1000).getUTCFullYear() >= 1000) box.min = `1000-01-01${time}`; // A year that is half typed is an early one.
  if (field.start !== null) box.valueAsNumber = field.start * 1000;
  function read() {
    if (box.validity.badInput || box.validity.rangeUnderflow) return UNFINISHED;
    return box.value === "" ? null : box.valueAsNumber / 1000;
  }
  return { controls: [box], read, hint: field.hasTimes ? "The time is in UTC." : "The day begins at 00:00 UTC.", fault: () => "Finish the date, or empty all of it." };
}

function categoryField(field) {
  const other = field.kind === "category" ? [["(any other)", NaN]] : [];
  const choices = [...field.options.map((option, at) => [field.optionLabels[at], option]), ...other, ["(missing)", null]];
  const list = element("select", { className: "wide" }, ...choices.map(([label]) => element("option", {}, label)));
  list.selectedIndex = choices.findIndex(([, value]) => value === field.start);
  return { controls: [list], read: () => choices[list.selectedIndex][1], hint: "" };
}

// Adds a field to the form, and returns a function that reads it and flags it if it is unfinished.
function addField(form, field, at) {
  const { controls, read, hint, fault } = ({ number: numberField, date: dateField }[field.kind] ?? categoryField)(field);
  const remark = element("span", { id: `remark-${at}`, className: "note" });
  const [control] = controls;
  Object.assign(control, { id: `field-${at}`, autocomplete: "off" }).setAttribute("aria-describedby", remark.id);
  form.append(element("div", { className: "field" }, element("label", { htmlFor: control.id }, field.label), ...controls, remark));
  return function () {
    const value = read();
    control.setAttribute("aria-invalid", value === UNFINISHED);
    remark.textContent = value === UNFINISHED ? fault() : hint;
    return [field.name, value];
  };
}

function chanceLine(label, chance, tone) {
  const bar = element("span", { className: `bar ${tone}` });
  bar.style.width = percent(chance);
  return element("p", {}, element("span", {}, label), element("span", { className: "track" }, bar), element("span", { className: "figure" }, percent(chance)));
}

function showClass(result) {
  const { model, decision } = roughcut;
  const chosen = roughcut.choose(result.probabilities, decision);
  const tone = (k) => (k === decision.positive ? "up" : "down");
  byId("prediction").textContent = result.abstains && model.abstention !== null ? model.abstention : model.outcomes[chosen];
  byId("prediction").className = tone(chosen);
  if (byId("points")) byId("points").textContent = Number(result.points.toFixed(6));
  const ranked = [...(model.combiner.order ?? model.classes.keys())];
  if (ranked.length > CLASSES_SHOWN) ranked.sort((a, b) => result.probabilities[b] - result.probabilities[a]);
  const lines = ranked.slice(0, CLASSES_SHOWN).map((k) => {
    const line = chanceLine(model.outcomes[k], result.probabilities[k], tone(k));
    Object.assign(line.dataset, { position: k, probability: result.probabilities[k] });
    return line;
  });
  byId("probabilities").replaceChildren(...(model.combiner.kind === "limits" ? [] : lines));
  const whose = decision === model.decision ? "" : " That is the slider's threshold, and not the model's.";
  byId("decided").textContent = decision.threshold === null ? "" : `The threshold is ${decision.threshold}: ${model.outcomes[decision.positive]} is predicted only if its probability reaches that.${whose}`;
}

function showNumber({ prediction, interval, surviving }) {
  const { combiner } = roughcut.model;
  byId("prediction").replaceChildren(short(prediction), " ", element("span", { className: "note" }, combiner.title));
  byId("prediction").dataset.value = prediction;
  const range = interval ? [element("div", { className: "note" }, `${100 * combiner.interval.level}% of such cases lie between ${interval.map(short).join(" and ")}.`)] : [];
  byId("probabilities").replaceChildren(...range, ...surviving.map(([time, chance]) => chanceLine(`No event by ${combiner.timeName}\u00a0=\u00a0${time}`, chance, "down")));
}

function showReasons(read, result) {
  const chosen = result.probabilities ? roughcut.choose(result.probabilities, roughcut.model.decision) : undefined;
  const reasons = roughcut.reasons(read, chosen);
  const lines = (reasons?.found ?? []).map(({ text, effect }) => {
    const line = element("li", {}, element("span", {}, text), element("span", { className: "figure" }, short(Number(effect.toPrecision(3)))));
    line.dataset.effect = effect;
    return line;
  });
  byId("reasons").replaceChildren(...lines);
  const rival = reasons?.inReserve ? "the nearest case that gets another class" : "the typical one";
  byId("reasons-goal").textContent = !reasons
    ? "With so many classes and rules, the page holds reasons only for the commonest classes. roughcut predict --reasons gives them for any."
    : `${lines.length ? "What pushes" : "Nothing pushes"} this case towards ${reasons.goal}, compared with ${rival}${lines.length ? ":" : "."}`;
}

function showRules({ matched, abstains }) {
  const lines = matched.sort((a, b) => b.size - a.size).map(({ at, effect }) => {
    return element("li", {}, element("strong", {}, `Rule ${at + 1}`), element("span", {}, ruleText(at)), element("span", { className: "figure" }, effect));
  });
  byId("matched").replaceChildren(...lines);
  byId("matched").hidden = !lines.length;
  byId("matched-count").textContent = lines.length
    ? `${count(lines.length)} ${lines.length > 1 ? "rules count" : "rule counts"} for this case${matched[0].size && lines.length > 1 ? ", the largest first" : ""}:`
    : `No rule matches, so the ${abstains ? "fallback" : "starting value"} decides.`;
}

function setUpWhatIf(form) {
  const readers = roughcut.fields.map((field, at) => addField(form, field, at));
  let shown;
  function show() {
    const values = new Map(readers.map((read) => read()));
    const unfinished = roughcut.fields.filter((field) => values.get(field.name) === UNFINISHED);
    // A screen reader reads out each change, so nothing is written again as it was.
    const state = JSON.stringify([roughcut.decision, [...values.values()].map((value) => [typeof value, String(value)])]);
    if (state === shown) return;
    shown = state;
    byId("answer").hidden = unfinished.length > 0;
    byId("unfinished").textContent = unfinished.length ? `Correct ${unfinished.map((field) => field.label).join(", ")} to get a prediction.` : "";
    if (unfinished.length) return;
    const read = roughcut.read(values);
    const result = roughcut.score(read);
    (roughcut.model.combiner.kind === "measured" ? showNumber : showClass)(result);
    if (roughcut.model.reasons) showReasons(read, result);
    showRules(result);
  }
  // Half a date raises no input event.
  for (const name of ["input", "change", "keyup", "focusout"]) form.addEventListener(name, show);
  for (const name of ["pageshow", "decision"]) addEventListener(name, show);
  form.addEventListener("submit", (event) => event.preventDefault());
  show();
}

if (byId("case")) setUpWhatIf(byId("case"));
