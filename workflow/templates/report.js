const all = (selector) => [...document.querySelectorAll(selector)];
const filters = document.querySelector(".filters");

function open(dialog) {
  const large = dialog.querySelector("img");
  if (large) large.src = document.querySelector(`a[href="#${dialog.id}"] img`).src;
  dialog.showModal();
  dialog.scrollTop = 0;
}

// An open dialog is an entry in the history, so that Back closes it.
function visit(dialog) {
  history.replaceState("behind", "");
  history.pushState("dialog", "", `#${dialog.id}`);
  open(dialog);
}

function leave({ target: dialog }) {
  if (dialog.open || location.hash !== `#${dialog.id}`) return;
  if (history.state === "dialog") history.back();
  else history.replaceState(null, "", location.pathname);
}

function travel({ oldURL }) {
  const left = document.getElementById(new URL(oldURL).hash.slice(1));
  // Back from a dialog, the page stays where it is and the focus returns to what opened it.
  if (left?.matches("dialog") && history.state === "behind") left.close();
  else reveal();
}

// A link may lead into something that is closed or filtered out.
function reveal() {
  const target = document.getElementById(decodeURIComponent(location.hash.slice(1)));
  for (const dialog of all("dialog[open]")) if (dialog !== target) dialog.close();
  if (!target) return;
  if (target.matches("dialog")) return target.open || open(target);
  if (target.hidden) filters.reset(), filter();
  for (let node = target; node; node = node.parentElement) if (node.matches("details")) node.open = true;
  target.scrollIntoView();
}

function filter() {
  const words = filters.search.value.trim().toLowerCase();
  for (const claim of all(".claim")) {
    const verdictFits = [claim.dataset.verdict, ""].includes(filters.verdict.value);
    claim.hidden = !(verdictFits && claim.dataset.text.includes(words));
  }
  filters.shown.value = `${all(".claim:not([hidden])").length} of ${all(".claim").length} shown`;
}

addEventListener("click", (event) => {
  const opener = event.target.closest("[data-opens]"), link = event.target.closest("a[href^='#']");
  const target = document.getElementById(opener?.dataset.opens ?? link?.hash.slice(1));
  if (target?.matches("dialog")) return event.preventDefault(), visit(target);
  // So that the browser's Back returns to the claim that the link was in.
  if (link?.closest(".claim")) history.replaceState(null, "", `#${link.closest(".claim").id}`);
  if (link?.hash === location.hash) reveal();
});
addEventListener("hashchange", travel);
for (const dialog of all("dialog")) dialog.addEventListener("close", leave);

const widths = new ResizeObserver((entries) => {
  for (const { target } of entries) target.classList.toggle("has-more", target.scrollWidth > target.clientWidth + 1);
});
for (const each of all(".scroll")) widths.observe(each);
addEventListener("beforeprint", () => all("#tables details, .claim, #settings details").forEach((each) => (each.open = true)));
filters?.addEventListener("input", filter);
filters?.addEventListener("submit", (event) => event.preventDefault());
reveal();
