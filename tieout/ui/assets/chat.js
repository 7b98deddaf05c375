async function* eventsIn(reply) {
  if (!reply.ok) throw new Error(reply.status === 413 ? "The question is too long." : `HTTP ${reply.status}`);
  const reader = reply.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    const lines = (rest + part.value).split("\n");
    rest = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}

// An event's `text` is shown as text. Its `html` was rendered, and escaped, by the web app's templates.
async function converse(form, signal) {
  const body = new URLSearchParams(new FormData(form));
  const turn = document.getElementById("turn").content.firstElementChild.cloneNode(true);
  const [said, status, steps, reply, draft, problem] = [".said", "summary", "ol", ".reply", ".answer", ".notice"].map(
    (part) => turn.querySelector(part),
  );
  const fail = (text) => Object.assign(problem, { hidden: false, textContent: text });
  said.textContent = body.get("query");
  form.query.value = "";
  document.querySelector(".examples")?.remove();
  document.getElementById("turns").append(turn);
  turn.scrollIntoView();
  try {
    for await (const { type, text, html } of eventsIn(await fetch(form.action, { method: "POST", body, signal }))) {
      if (type === "status") status.textContent = text;
      if (type === "step") steps.insertAdjacentHTML("beforeend", html);
      if (type === "token") draft.append(text);
      if (type === "reset") draft.textContent = "";
      if (type === "response") reply.innerHTML = html;
      if (type === "error") fail(text);
      else document.getElementById("absent")?.remove();
    }
    if (draft.isConnected && problem.hidden) fail("White stopped before it had answered.");
  } catch (error) {
    fail(signal.aborted ? "Stopped." : `The web app did not take the question: ${error.message}`);
  }
  if (draft.isConnected) form.query.value ||= body.get("query");
  status.classList.remove("pulse");
  status.textContent = `${steps.children.length} ${steps.children.length === 1 ? "step" : "steps"}`;
  status.parentElement.hidden = !steps.children.length;
  turn.removeAttribute("aria-busy");
  turn.scrollIntoView();
}

const asking = document.getElementById("ask");
if (asking) {
  const [send, halt] = asking.querySelectorAll("button");
  asking.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (send.hidden) return;
    const controller = new AbortController();
    halt.onclick = () => controller.abort();
    [send.hidden, halt.hidden] = [true, false];
    asking.query.focus();
    await converse(asking, controller.signal);
    [send.hidden, halt.hidden] = [false, true];
    if (document.activeElement === halt || document.activeElement === document.body) asking.query.focus();
  });
  asking.query.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    asking.requestSubmit();
  });
  for (const example of document.querySelectorAll(".examples button")) {
    example.addEventListener("click", () => {
      asking.query.value = example.textContent;
      asking.query.focus();
    });
  }
}
