// The page's three controls. Users' text only ever goes into textContent and value.
"use strict";
const byId = (id) => document.getElementById(id);
const percent = (share) => (Number.isFinite(share) ? `${(100 * share).toFixed(1)}%` : "-");
const count = (number) => number.toLocaleString("en", { maximumFractionDigits: number < 100 ? 1 : 0 });

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function setUpRuleTable(table) {
  const rows = [...table.tBodies[0].rows];
  const headings = [...table.tHead.rows[0].cells];
  headings.forEach((heading, column) =>
    heading.addEventListener("click", () => {
      const before = heading.getAttribute("aria-sort");
      const rising = before ? before === "descending" : column < 2;
      headings.forEach((other) => other.removeAttribute("aria-sort"));
      heading.setAttribute("aria-sort", rising ? "ascending" : "descending");
      const key = (row) => Number(row.cells[column].dataset.sort);
      table.tBodies[0].append(...[...rows].sort((a, b) => (rising ? 1 : -1) * (key(a) - key(b))));
    }),
  );
  function filter() {
    const words = byId("rule-filter").value.toLowerCase().split(/\s+/);
    for (const row of rows) {
      const text = row.cells[1].textContent.toLowerCase();
      row.hidden = !words.every((word) => text.includes(word)) || (byId("certain-only").checked && row.dataset.certain !== "1");
    }
    const shown = rows.filter((row) => !row.hidden).length;
    byId("rule-count").textContent = shown < rows.length ? `${shown} of ${rows.length} shown` : "";
  }
  byId("rule-filter").addEventListener("input", filter);
  byId("certain-only").addEventListener("input", filter);
}

// Each gives a field's controls, and a function that reads its value.
function numberField(field) {
  const box = element("input", { type: "number", step: "any", placeholder: "missing", value: field.start ?? "" });
  const slider = element("input", { type: "range", min: field.min, max: field.max, step: field.step, tabIndex: -1 });
  slider.value = box.value;
  slider.addEventListener("input", () => (box.value = Number(Number(slider.value).toPrecision(12))));
  box.addEventListener("input", () => (slider.value = box.value));
  return [[box, slider], () => (box.value === "" ? null : box.valueAsNumber)];
}

function dateField(field) {
  const box = element("input", { type: "datetime-local", step: "any", className: "wide" });
  if (field.start !== null) box.valueAsNumber = field.start * 1000;
  return [[box], () => (box.value === "" ? null : box.valueAsNumber / 1000)];
}

function categoryField(field) {
  const other = field.kind === "category" ? [["(any other)", NaN]] : [];
  const choices = [...field.options.map((option) => [option, option]), ...other, ["(missing)", null]];
  const list = element("select", { className: "wide" }, ...choices.map(([label]) => element("option", {}, label)));
  list.selectedIndex = field.start === null ? field.options.length : field.options.indexOf(field.start);
  return [[list], () => choices[list.selectedIndex][1]];
}

function setUpWhatIf(form) {
  const model = roughcut.model;
  const readers = roughcut.fields.map((field) => {
    const [controls, read] = ({ number: numberField, date: dateField }[field.kind] ?? categoryField)(field);
    form.append(element("label", {}, element("span", {}, field.label), ...controls));
    return [field.name, read];
  });
  function chanceLine(label, chance, tone) {
    const bar = element("span", { className: `bar ${tone}` });
    bar.style.width = percent(chance);
    return element("p", {}, element("span", {}, label), element("span", { className: "track" }, bar), element("span", { className: "figure" }, percent(chance)));
  }

  function showClass(result) {
    const tone = (k) => (k === model.positive ? "up" : "down");
    byId("prediction").textContent = result.abstains && model.abstention !== null ? model.abstention : model.outcomes[result.chosen];
    byId("prediction").className = tone(result.chosen);
    if (byId("points")) byId("points").textContent = result.points;
    const ranked = model.classes.map((_, k) => k);
    if (ranked.length > 6) ranked.sort((a, b) => result.probabilities[b] - result.probabilities[a]);
    byId("probabilities").replaceChildren(
      ...ranked.slice(0, 6).map((k) => {
        const line = chanceLine(model.outcomes[k], result.probabilities[k], tone(k));
        Object.assign(line.dataset, { class: model.classes[k], probability: result.probabilities[k] });
        return line;
      }),
    );
  }

  function showNumber({ prediction, interval, surviving }) {
    const text = (number) => number.toLocaleString("en", Math.abs(number) < 1000 ? { maximumSignificantDigits: 4 } : { maximumFractionDigits: 0 });
    byId("prediction").replaceChildren(text(prediction), " ", element("span", { className: "note" }, model.combiner.title));
    byId("prediction").dataset.value = prediction;
    const range = interval ? [element("div", { className: "note" }, `${100 * model.combiner.interval.level}% of such cases lie between ${interval.map(text).join(" and ")}.`)] : [];
    byId("probabilities").replaceChildren(...range, ...surviving.map(([time, chance]) => chanceLine(`No event by ${time}`, chance, "down")));
  }

  function show() {
    const result = roughcut.score(new Map(readers.map(([name, read]) => [name, read()])));
    (model.combiner.kind === "measured" ? showNumber : showClass)(result);
    const lines = result.fired.slice(0, 16).map(({ at, effect }) => {
      return element("li", {}, element("strong", {}, `Rule ${at + 1}`), element("span", {}, model.rules[at].text), element("span", { className: "figure" }, effect));
    });
    const unlisted = result.fired.length - lines.length;
    const remark = unlisted ? `And ${unlisted} more rules.` : lines.length ? "" : `No rule fires, so the ${result.abstains ? "fallback" : "base"} decides.`;
    const limit = model.threshold === null ? "" : ` ${model.outcomes[model.positive]} is predicted from ${percent(model.threshold)} up.`;
    byId("fired").replaceChildren(...lines, element("li", { className: "note" }, (remark + limit).trim()));
  }
  form.addEventListener("input", show);
  form.addEventListener("submit", (event) => event.preventDefault());
  show();
}

function setUpThreshold(slider) {
  const { grid, start, classes } = roughcut.thresholds;
  const list = byId("threshold-class");
  list.append(...classes.map((own) => element("option", {}, own.name)));
  list.parentElement.hidden = classes.length < 2;
  Object.assign(slider, { max: grid.length - 1, value: start });
  function show() {
    const { name, other, hits, others } = classes[list.selectedIndex];
    const [found, alarms] = [hits[slider.value], others[slider.value]];
    const [missed, cleared] = [hits[0] - found, others[0] - alarms];
    const texts = ["", `Predicted ${name}`, `Predicted ${other}`, `Actually ${name}`, count(found), count(missed), `Actually ${other}`, count(alarms), count(cleared)];
    byId("confusion").querySelectorAll("th, td").forEach((cell, at) => (cell.textContent = texts[at]));
    byId("threshold-value").textContent = grid[slider.value];
    const precision = found + alarms ? ` Of all its alarms, ${percent(found / (found + alarms))} are right.` : "";
    byId("threshold-figures").textContent = `This threshold finds ${percent(found / hits[0])} of the cases, and wrongly flags ${percent(alarms / others[0])} of the others.${precision}`;
    const [left, bottom, width, height] = roughcut.rocBox;
    Object.assign(byId("roc-point").style, { left: percent(left + (width * alarms) / others[0]), bottom: percent(bottom + (height * found) / hits[0] / 1.005) });
  }
  slider.addEventListener("input", show);
  list.addEventListener("input", show);
  show();
}

if (byId("rule-table")) setUpRuleTable(byId("rule-table"));
if (byId("case")) setUpWhatIf(byId("case"));
if (byId("threshold")) setUpThreshold(byId("threshold"));
