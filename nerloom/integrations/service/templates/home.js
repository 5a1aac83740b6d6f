const form = document.querySelector("form");
const [result, marked, why, reasons] = ["result", "marked", "why", "reasons"].map((id) => document.getElementById(id));
const TOP = 8;
let asked;

function make(tag, ...children) {
  const element = document.createElement(tag);
  element.append(...children);
  return element;
}

function say(message, failed = false) {
  form.elements.status.value = message;
  form.elements.status.className = failed ? "failed" : "";
}

async function post(path, body) {
  const headers = { "Content-Type": "application/json" };
  const response = await fetch(path, { method: "POST", headers, body: JSON.stringify(body) });
  if (response.status === 413) throw new Error("The text is too long.");
  const reply = await response.json();
  if (!response.ok) throw new Error(reply.detail);
  return reply;
}

function explanation({ entity, reason, evidence }) {
  const signed = (weight) => (weight < 0 ? "−" : "+") + Math.abs(weight).toFixed(2);
  const rest = evidence.slice(TOP);
  const more = rest.length ? [{ weight: rest.reduce((sum, each) => sum + each.weight, 0), text: `${rest.length} more` }] : [];
  const rows = [...evidence.slice(0, TOP), ...more].map((each) => make("tr", make("td", signed(each.weight)), make("td", each.text)));
  const title = make("summary", make("bdi", entity.text), " ", make("b", entity.label), " ", make("small", entity.confidence.toFixed(2)));
  return make("details", title, make("p", make("small", reason)), make("table", ...rows));
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const question = (asked = { text: form.elements.text.value, threshold: Number(form.elements.threshold.value) });
  result.hidden = true;
  say("Tagging…");
  try {
    const { version, count, html } = await post("view", question);
    if (question !== asked) return;
    marked.innerHTML = html; // The service has escaped the text, as for `--to html`.
    reasons.replaceChildren();
    [result.hidden, why.hidden] = [false, !count];
    say(`${count} ${count === 1 ? "entity" : "entities"}, by version ${version}`);
  } catch (error) {
    say(error.message, true);
  }
});

form.elements.text.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
});

why.addEventListener("click", async () => {
  const question = asked;
  try {
    const { explanations } = await post("explain", { text: question.text });
    if (question !== asked) return;
    reasons.replaceChildren(...explanations.filter(({ entity }) => entity.confidence >= question.threshold).map(explanation));
    reasons.firstChild?.toggleAttribute("open");
    why.hidden = true;
  } catch (error) {
    say(error.message, true);
  }
});
