// Every page works without this. It adds keyboard shortcuts, and keeps choices through a dropped connection.
"use strict";

const questions = document.querySelector("form[data-questions]");
const guarded = document.querySelector("form[data-guarded]");

if (questions) {
  document.querySelector(".shortcuts")?.removeAttribute("hidden");
  const groups = [...questions.querySelectorAll("fieldset")];
  const unanswered = () => groups.find((group) => !group.querySelector(":checked"));
  document.addEventListener("keydown", (event) => {
    if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || !/^[1-9]$/.test(event.key)) return;
    const group = document.activeElement.closest("fieldset") || unanswered();
    const option = group?.querySelectorAll("input")[event.key - 1];
    if (!option) return;
    option.click();
    (unanswered()?.querySelector("input") || questions.querySelector("button")).focus();
  });
}

if (guarded) {
  const key = `choices:${location.pathname}`;
  // Some browsers forbid storage. The page then merely forgets on a reload.
  const storage = (action) => { try { return action(sessionStorage); } catch { return null; } };
  const radios = [...guarded.querySelectorAll("input[type=radio]")];
  const kept = JSON.parse(storage((store) => store.getItem(key))) || [];
  for (const index of kept) if (radios[index]) radios[index].checked = true;
  guarded.addEventListener("change", () => {
    const chosen = radios.flatMap((radio, index) => (radio.checked ? [index] : []));
    storage((store) => store.setItem(key, JSON.stringify(chosen)));
  });

  // Sent in the background, so that a failure leaves this page on screen instead of the browser's error.
  const button = guarded.querySelector("button");
  const warning = document.getElementById("unsaved");
  addEventListener("pageshow", () => { button.disabled = false; });
  guarded.addEventListener("submit", async (event) => {
    event.preventDefault();
    button.disabled = warning.hidden = true;
    const body = new URLSearchParams(new FormData(guarded));
    const signal = AbortSignal.timeout?.(30000);
    const response = await fetch(location.href, { method: "POST", body, signal }).catch(() => null);
    if (response?.ok && response.redirected) {
      storage((store) => store.removeItem(key));
      location.assign(response.url);
    } else if (response && response.status < 500) {
      guarded.submit(); // the server has a page to show about it
    } else {
      button.disabled = warning.hidden = false;
      guarded.querySelector(".actions").before(warning);
      warning.focus();
    }
  });
}
