// The table of rules and the threshold slider. Users' text only ever goes into textContent and value.
"use strict";
const byId = (id) => document.getElementById(id);
const percent = (share) => (Number.isFinite(share) ? `${(100 * share).toFixed(1)}%` : "-");
const count = (number) => number.toLocaleString("en", number < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 });
const RULES_AT_FIRST = 30;

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// In the model's order, however the table is sorted.
const ruleRows = [...document.querySelectorAll("#rule-table tbody tr")];
const ruleText = (at) => ruleRows[at].querySelector(".sentence").textContent.replace(/[ \n]+/g, " ").trim();

// Which of the texts hold a phrase as whole words. Failing that, its last word may still be half typed.
function holdersOf(phrase, texts) {
  const pattern = phrase.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&").replace(/\s*(<=|>=|[<>=])\s*/g, ' ?$1 ?["\u201c]?').replace(/\s(?!\?)/g, "\\s");
  const [start, end] = [/^[\p{L}\p{N}]/u.test(phrase) ? "(?<![\\p{L}\\p{N}_]|\\d\\.)" : "", /[\p{L}\p{N}]$/u.test(phrase) ? "(?![\\p{L}\\p{N}_]|\\.\\d)" : ""];
  const tested = (ending) => texts.map(RegExp.prototype.test, new RegExp(start + pattern + ending, "iu"));
  const whole = tested(end);
  return whole.includes(true) || !/\p{L}$/u.test(phrase) ? whole : tested("");
}

function setUpRuleTable(table) {
  const { rules, conditions } = roughcut.model;
  const texts = rules.map((_, at) => ruleText(at));
  const headings = [...table.tHead.rows[0].cells];
  const [search, attributes, classes, certainOnly, more] = ["rule-filter", "rule-attribute", "rule-class", "certain-only", "more-rules"].map(byId);
  const names = roughcut.fields.map((field) => field.name);
  const decisions = [...new Set(rules.map((rule) => rule.about))].filter((k) => k !== null).sort((a, b) => a - b);
  attributes.append(...roughcut.fields.map((field) => element("option", {}, field.label)));
  classes.append(...decisions.map((k) => element("option", {}, roughcut.model.outcomes[k])));
  classes.hidden = decisions.length < 2;
  let limit = RULES_AT_FIRST;

  function filter() {
    const phrases = search.value.split(/\sand\s/i).map((phrase) => phrase.trim().replace(/\s+/g, " ")).filter(Boolean);
    const holders = phrases.map((phrase) => holdersOf(phrase, texts));
    const [name, about] = [names[attributes.selectedIndex - 1], decisions[classes.selectedIndex - 1]];
    rules.forEach((rule, at) => {
      const isTested = name === undefined || rule.conditions.some((own) => conditions[own].attribute === name);
      const isCertainEnough = !certainOnly?.checked || ruleRows[at].querySelector(".badge");
      ruleRows[at].hidden = !(isTested && isCertainEnough && (about === undefined || rule.about === about) && holders.every((own) => own[at]));
    });
    const found = [...table.tBodies[0].rows].filter((row) => !row.hidden);
    found.forEach((row, at) => row.classList.toggle("folded", at >= limit));
    byId("rule-count").textContent = found.length < rules.length ? `${count(found.length)} of ${count(rules.length)} rules` : "";
    Object.assign(more, { hidden: found.length <= limit, textContent: `Show all ${found.length.toLocaleString("en")} rules` });
  }

  function sortBy(heading, column) {
    const before = heading.getAttribute("aria-sort");
    const rising = before ? before === "descending" : column < 2;
    headings.forEach((other) => other.removeAttribute("aria-sort"));
    heading.setAttribute("aria-sort", rising ? "ascending" : "descending");
    const key = (row) => Number(row.cells[column].dataset.sort);
    for (const row of [...ruleRows].sort((a, b) => (rising ? 1 : -1) * (key(a) - key(b)))) table.tBodies[0].append(row);
    filter();
  }

  headings.forEach((heading, column) => heading.addEventListener("click", () => sortBy(heading, column)));
  more.addEventListener("click", () => {
    const next = table.querySelector("tr.folded:not([hidden])");
    limit = Infinity;
    filter();
    Object.assign(next, { tabIndex: -1 }).focus();
  });
  byId("rule-tools").addEventListener("input", filter);
  addEventListener("pageshow", filter);
  filter();
}

// The what-if panel decides as the model does, until the slider is moved.
roughcut.decision = roughcut.model.decision;

function setUpThreshold(slider) {
  const { stops, start, classes, box } = roughcut.slider;
  const list = byId("threshold-class");
  list.append(...classes.map((own) => element("option", {}, own.name)));
  list.parentElement.hidden = classes.length < 2;
  Object.assign(slider, { max: stops.length - 1, value: start });

  function show() {
    const { position, name, other, hits, others, nHits, nOthers, curve } = classes[list.selectedIndex];
    const stop = Number(slider.value);
    const [found, alarms] = [hits[stop], others[stop]];
    const texts = ["", `Predicted ${name}`, `Predicted ${other}`, `Actually ${name}`, count(found), count(nHits - found), `Actually ${other}`, count(alarms), count(nOthers - alarms)];
    byId("confusion").querySelectorAll("th, td").forEach((cell, at) => (cell.textContent = texts[at]));
    const setting = stops[stop] ?? "none: the likeliest class";
    byId("threshold-value").textContent = setting;
    slider.setAttribute("aria-valuetext", setting);
    const precision = found + alarms ? ` Precision ${percent(found / (found + alarms))}.` : "";
    byId("threshold-figures").textContent = `Sensitivity ${percent(found / nHits)}. Specificity ${percent((nOthers - alarms) / nOthers)}.${precision}`;
    const point = [box.left + ((box.right - box.left) * alarms) / nOthers, box.bottom + ((box.top - box.bottom) * found) / nHits];
    byId("roc-curve").setAttribute("d", curve);
    byId("roc-point").setAttribute("d", `M${point.join(" ")}h0`);
    const isMoved = stop !== start && position !== null;
    byId("threshold-reset").disabled = stop === start;
    roughcut.decision = isMoved ? { positive: position, threshold: Number(stops[stop]) } : roughcut.model.decision;
    dispatchEvent(new Event("decision"));
  }

  byId("threshold-reset").addEventListener("click", () => {
    slider.value = start;
    slider.focus();
    show();
  });
  slider.addEventListener("input", show);
  list.addEventListener("input", show);
  addEventListener("pageshow", show);
  show();
}

if (byId("rule-table")) setUpRuleTable(byId("rule-table"));
if (byId("threshold")) setUpThreshold(byId("threshold"));
