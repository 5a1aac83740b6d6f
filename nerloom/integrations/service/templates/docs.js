for (const form of document.forms) {
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const { body, status } = form.elements;
    const shown = form.querySelector("pre");
    try {
      const headers = { "Content-Type": "application/json" };
      const response = await fetch(form.dataset.path, { method: form.dataset.method, headers, body: body?.value });
      status.value = `${response.status} ${response.statusText}`;
      shown.textContent = response.status === 413 ? "" : JSON.stringify(await response.json(), null, 2);
      shown.hidden = false;
    } catch (error) {
      status.value = error.message;
    }
  });
}
