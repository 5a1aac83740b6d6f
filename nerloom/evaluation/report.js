const PAGE = 8;

for (const list of document.querySelectorAll(".list")) {
  const form = list.querySelector("form");
  const more = list.querySelector("button");
  const rows = [...list.querySelectorAll("li")];
  let limit = PAGE;

  function matches(row) {
    if (!form) return true;
    const { kind, label, words } = form.elements;
    return (
      (!kind.value || row.dataset.kind === kind.value) &&
      (!label.value || JSON.parse(row.dataset.labels).includes(label.value)) &&
      row.querySelector(".quote").textContent.toLowerCase().includes(words.value.toLowerCase())
    );
  }

  function update() {
    const found = rows.filter(matches);
    const shown = new Set(found.slice(0, limit));
    for (const row of rows) row.hidden = !shown.has(row);
    list.querySelector("output").value = found.length ? `${shown.size} of ${found.length}` : "None";
    more.hidden = shown.size === found.length;
  }

  form?.addEventListener("submit", (event) => event.preventDefault());
  form?.addEventListener("input", () => {
    limit = PAGE;
    update();
  });
  more.addEventListener("click", () => {
    limit *= 4;
    update();
  });
  update();
}
