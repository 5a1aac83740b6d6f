const PAGE = 8;
const dataOf = (element) => JSON.parse(element.querySelector("script").textContent);
const { kinds, hues, language } = dataOf(document.querySelector("header"));
const thousands = (count) => count.toLocaleString("en");
const folded = (text) => text.normalize("NFKC").toLowerCase();

// Children that are strings become text, so nothing from the corpus is ever read as markup.
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function labelChip(name) {
  const chip = make("bdi", { className: "label" }, name);
  chip.style.setProperty("--hue", hues[name] ?? 0);
  return chip;
}

function side(title, entities) {
  const shown = entities
    .slice(0, 5)
    .flatMap(([label, text]) => [...(text ? [make("bdi", { lang: language }, text), " "] : []), labelChip(label), " "]);
  const rest = entities.length > 5 ? "…" : entities.length ? "" : make("em", {}, "nothing");
  return make("span", {}, make("small", {}, title), " ", ...shown, rest);
}

function item(row, headings) {
  const [kind, before, text, after, gold, predicted, confidence, place, isRtl] = row;
  const quote = make("p", { className: "quote", lang: language, dir: isRtl ? "rtl" : "ltr" }, before, make("mark", {}, text), after);
  const sure = confidence === null ? [] : [make("span", {}, make("small", {}, "Confidence"), ` ${confidence.toFixed(3)}`)];
  const sides = make("p", { className: "sides" }, side("Annotated", gold), side("Model", predicted), ...sure, make("span", { className: "place" }, place));
  return make("li", {}, make("span", { className: "kind" }, headings[kind]), make("div", {}, quote, sides));
}

// The browser would restore a form without telling the list, so the history holds its values in our own way.
function remembered(form, update) {
  const save = () => history.replaceState({ ...history.state, [form.id]: Object.fromEntries(new FormData(form)) }, "");
  for (const [name, value] of Object.entries(history.state?.[form.id] ?? {})) form.elements[name].value = value;
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", update);
  form.addEventListener("change", save);
  for (const event of ["hashchange", "beforeunload"]) addEventListener(event, save);
}

for (const list of document.querySelectorAll(".list")) {
  const [form, more] = ["form", "footer button"].map((part) => list.querySelector(part));
  const [rows, headings] = [dataOf(list), JSON.parse(list.dataset.headings)];
  const searched = [];
  let limit = PAGE;

  function update() {
    const { kind, label, words } = form ? Object.fromEntries(new FormData(form)) : {};
    const wanted = folded(words ?? "").trim();
    const found = rows.filter(
      (row, at) =>
        (!kind || kinds[row[0]] === kind) &&
        (!label || [...row[4], ...row[5]].some(([name]) => name === label)) &&
        (!wanted || (searched[at] ??= folded(`${row[1]}${row[2]}${row[3]}\n${row[7]}`)).includes(wanted)),
    );
    const shown = found.slice(0, limit);
    list.querySelector("ol").replaceChildren(...shown.map((row) => item(row, headings)));
    const count = found.length ? `${thousands(shown.length)} of ${thousands(found.length)}` : "None";
    list.querySelector("footer output").value = count + (list.dataset.caveat ?? "");
    more.hidden = shown.length === found.length;
  }

  if (form) {
    remembered(form, () => {
      limit = PAGE;
      update();
    });
  }
  more.addEventListener("click", () => {
    limit += Math.min(3 * limit, 1000);
    update();
  });
  update();
}

// Each step is a confidence, with the numbers of all and of correct predictions that reach it.
{
  const form = document.querySelector("#threshold");
  const { gold, steps } = dataOf(form);
  const { slider, least } = form.elements;
  const [cells, dot] = [form.querySelectorAll(".chosen td"), document.querySelector(".chart .chosen")];
  const axes = JSON.parse(dot.dataset.axes);
  const along = (share, [lowest, origin, length]) => origin + (length * (share - lowest)) / (1 - lowest);

  function update(event) {
    if (event?.target === slider) least.value = slider.value;
    else slider.value = least.value || 0;
    const [, kept, correct] = steps.find(([confidence]) => confidence >= Number(least.value)) ?? [1, 0, 0];
    const [precision, recall, f1] = [correct / kept, correct / gold, (2 * correct) / (gold + kept)].map((share) => share || 0);
    const figures = [thousands(kept), ...[precision, recall, f1].map((share) => (100 * share).toFixed(1))];
    figures.forEach((figure, at) => (cells[at].textContent = figure));
    dot.setAttribute("cx", along(recall, axes.recall));
    dot.setAttribute("cy", along(precision, axes.precision));
    dot.style.display = kept && recall >= axes.recall[0] && precision >= axes.precision[0] ? "" : "none";
  }

  remembered(form, update);
  update();
}
