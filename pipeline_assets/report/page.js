// Opening a source, by a click or by its anchor, copying a command, and the age of the report itself.

const explorers = new Map();

/** A source's charts are drawn when it is first opened. */
function reveal(source) {
  const root = source.querySelector(".timeline");
  source.open = true;
  if (root?.querySelector(".grid > *") && root.querySelector("script") && !explorers.has(source)) {
    explorers.set(source, explore(root));
  }
}

/** Follows `#SOURCE` or `#SOURCE/TILE`. */
function follow() {
  const id = decodeURIComponent(location.hash.slice(1).replace(/%(?![\da-f]{2})/gi, "%25"));
  // A source that has never run lists no tiles.
  const target = document.getElementById(id) ?? document.getElementById(id.split("/")[0]);
  const source = target?.closest(".source");
  if (!source) return;
  reveal(source);
  if (target === source) return source.scrollIntoView();
  target.hidden = false;
  explorers.get(source)?.(target);
  target.closest(".timeline").scrollIntoView();
  target.scrollIntoView({ block: "nearest" });
  target.focus({ preventScroll: true });
}

function addCopyButton(command) {
  const button = make("button", { "aria-live": "polite" }, "Copy");
  // A line would otherwise break between the dashes of an option and its name.
  command.replaceChildren(...command.textContent.split(/( +)/).map((word) => (word.trim() ? make("span", { class: "word" }, word) : word)));
  button.addEventListener("click", async () => {
    getSelection().selectAllChildren(command);
    button.textContent = await navigator.clipboard?.writeText(command.textContent).then(() => "Copied", () => null) ?? "Selected";
  });
  button.addEventListener("blur", () => { button.textContent = "Copy"; });
  command.after(button);
}

for (const source of document.querySelectorAll(".source")) {
  source.addEventListener("toggle", () => source.open && reveal(source));
  if (source.open) reveal(source);
}
// An all-clear holds only for the day on which it was written.
const written = document.querySelector("[data-written]");
const daysSince = Math.floor((Date.now() - Date.parse(written.dataset.written)) / 86_400_000);
if (daysSince > 0) {
  written.append(" · ", make("span", { class: "amiss" }, `This report is ${daysSince} ${daysSince > 1 ? "days" : "day"} old`));
}
document.querySelectorAll(".command code").forEach(addCopyButton);
addEventListener("hashchange", follow);
// A link to the place that the address already names changes no hash.
addEventListener("click", (event) => {
  if (!event.defaultPrevented && event.target.closest("a")?.href === location.href) setTimeout(follow);
});
addEventListener("beforeprint", () => document.querySelectorAll(".causes .cause").forEach((each) => { each.open = true; }));
follow();
