// Every page works without this. It adds live updates and copy buttons, shows that a slow form is at work, and hides
// the fields that do not apply.
"use strict";

async function refresh(id) {
  const region = document.getElementById(id);
  if (!region?.dataset.live) return;
  await new Promise((resolve) => setTimeout(resolve, 1000 * region.dataset.live));
  if (!document.hidden) {
    const response = await fetch(region.dataset.from ?? location.href).catch(() => null);
    if (response?.redirected) return location.assign(response.url); // what it waited for is done
    const page = response?.ok && new DOMParser().parseFromString(await response.text(), "text/html");
    const fresh = page && page.getElementById(id);
    if (fresh && (fresh.textContent !== region.textContent || !fresh.dataset.live)) {
      const focused = [...region.querySelectorAll("a, button")].indexOf(document.activeElement);
      const unfolded = [...region.querySelectorAll("details")].map((details) => details.open);
      fresh.querySelectorAll("details").forEach((details, place) => { details.open ||= unfolded[place]; });
      region.replaceWith(fresh);
      const stages = document.getElementById("stages");
      if (stages && !stages.contains(document.activeElement)) stages.replaceWith(page.getElementById("stages"));
      fresh.querySelectorAll("a, button")[focused]?.focus({ preventScroll: true });
    }
  }
  refresh(id);
}
for (const { id } of document.querySelectorAll("[data-live]")) refresh(id);

document.addEventListener("click", async ({ target }) => {
  if (!("copy" in target.dataset)) return;
  const label = target.textContent;
  try {
    await navigator.clipboard.writeText(target.dataset.copy);
    target.textContent = "Copied";
    setTimeout(() => { target.textContent = label; }, 1500);
  } catch {
    prompt("Copy this:", target.dataset.copy); // the clipboard needs HTTPS or a local address
  }
});

document.addEventListener("submit", ({ submitter }) => {
  if (submitter?.dataset.busy) submitter.textContent = submitter.dataset.busy;
});

function showWhatApplies() {
  for (const part of document.querySelectorAll("[data-when]")) {
    const choice = part.closest("form").elements[part.dataset.when];
    part.hidden = !part.dataset.is.split(" ").includes(choice.value);
    // A hidden number is not sent, or it would count as an edit.
    for (const field of part.querySelectorAll("[inputmode], select")) field.disabled = part.hidden || choice.disabled;
  }
}
document.addEventListener("change", showWhatApplies);
window.addEventListener("pageshow", showWhatApplies); // by then, Back has put the choices in again
showWhatApplies();
