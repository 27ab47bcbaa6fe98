// Every page works without this. It adds keyboard shortcuts and sliders, keeps answers through a reload or a lost
// connection, and sends a correction that was left without pressing the button.
"use strict";

const failure = document.getElementById("failure");
const saving = document.getElementById("saving");
const answers = document.querySelector("form[data-answers]");
const posted = "posted" in document.body.dataset; // this page is the reply to a form, of which nothing was stored
const { stored } = document.body.dataset; // on a rated page only: "yes" if the server has answers to it, or "no"
const SIDEWAYS_PIXELS = 8; // a finger that moves less is tapping
let lastRequest = Promise.resolve();

if (posted) history.replaceState(null, ""); // so that a reload does not send the form again
// A page that the browser kept in memory may show answers that were changed since.
addEventListener("pageshow", (event) => {
  if (!event.persisted) return;
  document.body.hidden = true;
  location.reload();
});

for (const marks of document.querySelectorAll(".marks")) helpToMark(marks);
const draft = answers && keepDraft(answers);
for (const form of document.querySelectorAll("form[method=post]")) sendInBackground(form);
for (const link of document.querySelectorAll("a[href^='/'], a.button")) {
  link.addEventListener("click", (event) => {
    if (navigator.onLine) return;
    event.preventDefault();
    showFailure(link.parentElement);
  });
}
for (const slider of document.querySelectorAll(".slider")) tieRangeToBox(...slider.querySelectorAll("input"));
if (document.querySelector(".shortcuts")) listenToKeys(answers);
if (saving) sendCorrections();

// Requests go one at a time, so that an older answer cannot overtake a newer one. Gives null if no reply came.
function post(address, fields, keepalive = false) {
  lastRequest = lastRequest.then(async () => {
    const request = { method: "POST", body: new URLSearchParams(fields), signal: AbortSignal.timeout?.(30000) };
    const response = await fetch(address, { ...request, keepalive }).catch(() => null);
    return response?.status < 500 ? response : null;
  });
  return lastRequest;
}

function accepted(response) {
  return response.ok && response.redirected;
}

function fieldsOf(form, button) {
  const fields = new URLSearchParams(new FormData(form));
  if (button?.name) fields.set(button.name, button.value);
  return fields.toString();
}

// So that a failure leaves this page on screen instead of the browser's error.
function sendInBackground(form) {
  let handedOver = false;
  form.addEventListener("submit", async (event) => {
    if (handedOver) return;
    event.preventDefault();
    if (form.ariaBusy === "true") return; // a double tap
    form.ariaBusy = "true";
    failure.hidden = true;
    if (form === answers) draft.serverHas(null);
    const button = event.submitter;
    let sent, response;
    do {
      sent = fieldsOf(form, button);
      response = await post(location.href, sent);
    } while (response && fieldsOf(form, button) !== sent); // an answer was changed meanwhile
    if (!response) {
      form.ariaBusy = "false";
      showFailure(form.querySelector(".actions") || form, form === answers);
    } else if (accepted(response)) {
      if (form === answers) draft.serverHas(sent);
      form.inert = !stored; // the next page can send a later change to a rated page, but to no other
      location.assign(response.url);
    } else {
      handedOver = true; // the server has a page to show about it
      form.requestSubmit(button);
    }
  });
}

function showFailure(place, aboutAnswers = false) {
  failure.textContent = aboutAnswers ? failure.dataset.unconfirmed : failure.dataset.other;
  failure.hidden = false;
  place.before(failure);
  failure.focus();
}

// A draft is a form that may differ from what the server has. It is a correction if the server may have that page.
function keepDraft(form) {
  const mark = document.getElementById("unsaved");
  let onServer = posted ? null : fieldsOf(form); // null while that is not known
  let sent = false;
  const update = () => {
    const fields = fieldsOf(form);
    const correction = stored === "yes" || (stored === "no" && sent && isComplete(form));
    storeDraft(location.pathname, fields === onServer ? null : { fields, correction });
    if (mark) mark.hidden = fields === onServer;
  };
  const serverHas = (fields) => {
    [onServer, sent] = [fields, true];
    update();
  };

  const kept = readDrafts()[location.pathname];
  if (kept) fillIn(form, new URLSearchParams(kept.fields));
  // A correction was sent as its page was left, and may still be on its way.
  if (kept?.correction && !posted && fieldsOf(form) !== onServer) serverHas(null);
  else update();
  form.addEventListener("input", update);
  // If this tab is being closed, no later page will send the correction.
  document.addEventListener("visibilitychange", () => {
    const left = readDrafts()[location.pathname];
    if (!document.hidden || !left?.correction) return;
    serverHas(null);
    post(location.pathname, left.fields, true);
  });
  return { serverHas };
}

function isComplete(form) {
  return form.checkValidity() && [...form.querySelectorAll(".marks")].every((marks) => marks.querySelector(":checked"));
}

function fillIn(form, fields) {
  for (const control of form.querySelectorAll("input[name]:not([type=hidden]), textarea")) {
    if (control.type === "checkbox") control.checked = fields.getAll(control.name).includes(control.value);
    else if (!fields.has(control.name)) continue;
    else if (control.type === "radio") control.checked = control.value === fields.get(control.name);
    else control.value = fields.get(control.name);
  }
}

// This page may say that all is saved, so it stays hidden until the corrections of other pages are.
async function sendCorrections() {
  for (const [path, { fields, correction }] of Object.entries(readDrafts())) {
    if (!correction || path === location.pathname) continue;
    saving.hidden = false;
    failure.hidden = true;
    const response = await post(path, fields);
    if (!response) return offerRetry();
    if (!accepted(response)) { // an answer is missing, which only its own page can mend
      storeDraft(path, { fields, correction: false });
      return location.assign(path);
    }
    storeDraft(path, null);
    if (new URL(response.url).searchParams.has("late")) return location.replace(response.url);
  }
  saving.hidden = true;
}

function offerRetry() {
  const button = saving.appendChild(document.createElement("button"));
  button.className = "primary";
  button.textContent = saving.dataset.retry;
  button.addEventListener("click", () => {
    button.remove();
    sendCorrections();
  });
  showFailure(button);
}

// By the path of their page. Some browsers forbid storage, and the page then forgets on a reload.
function readDrafts() {
  try { return JSON.parse(sessionStorage.getItem("drafts")) || {}; } catch { return {}; }
}

function storeDraft(path, entry) {
  try { sessionStorage.setItem("drafts", JSON.stringify({ ...readDrafts(), [path]: entry ?? undefined })); } catch {}
}

// A browser's own range takes its value from the first touch, even one that goes on to scroll. So the stylesheet
// keeps touches from it, and here a tap or a sideways drag chooses.
function tieRangeToBox(range, box) {
  const show = () => {
    const answered = box.validity.valid;
    range.value = answered ? box.value : 50;
    range.classList.toggle("unset", !answered);
    range.ariaValueText = answered ? null : range.dataset.unset;
  };
  const choose = (value) => {
    box.value = value;
    box.dispatchEvent(new Event("input", { bubbles: true }));
  };
  const chooseAt = ({ clientX }) => {
    const { left, width } = range.getBoundingClientRect();
    const thumb = parseFloat(getComputedStyle(range).fontSize);
    choose(Math.round(100 * Math.min(Math.max((clientX - left - thumb / 2) / (width - thumb), 0), 1)));
  };
  let touch = null;
  box.addEventListener("input", show);
  range.addEventListener("input", () => choose(range.value));
  range.addEventListener("click", (event) => { if (event.detail) chooseAt(event); });
  range.addEventListener("pointerdown", (event) => {
    touch = event.pointerType === "mouse" ? null : { x: event.clientX, y: event.clientY, before: box.value };
  });
  range.addEventListener("pointermove", (event) => {
    if (!touch) return;
    touch.drags ||= Math.abs(event.clientX - touch.x) > Math.max(Math.abs(event.clientY - touch.y), SIDEWAYS_PIXELS);
    if (touch.drags) chooseAt(event);
  });
  range.addEventListener("pointerup", () => { touch = null; });
  range.addEventListener("pointercancel", () => { // the browser has taken the touch for a scroll
    if (touch) choose(touch.before);
    touch = null;
  });
  range.hidden = false;
  box.previousElementSibling.textContent = range.dataset.hint;
  show();
}

// A marked word and "nothing is wrong" exclude each other. This runs before the form hears of the change.
function helpToMark(marks) {
  const boxes = [...marks.querySelectorAll("input")];
  const nothing = boxes.at(-1);
  const forwards = getComputedStyle(marks.querySelector(".text")).direction === "rtl" ? -1 : 1;
  marks.addEventListener("input", ({ target }) => {
    if (!target.checked) return;
    for (const box of target === nothing ? boxes.slice(0, -1) : [nothing]) box.checked = false;
  });
  marks.addEventListener("keydown", (event) => {
    const step = { ArrowRight: forwards, ArrowLeft: -forwards }[event.key];
    const next = event.key === "ArrowDown" ? nothing : boxes[boxes.indexOf(event.target) + step];
    if (!next || next === event.target || event.altKey || event.metaKey) return;
    event.preventDefault();
    next.focus();
  });
  document.querySelector(".arrows").hidden = false;
}

function listenToKeys(form) {
  document.querySelector(".shortcuts").hidden = false;
  const groups = [...form.querySelectorAll("fieldset")];
  const button = form.querySelector("button");
  const unanswered = () => groups.find((group) => !group.querySelector(":checked"));
  document.addEventListener("keydown", (event) => {
    const focused = document.activeElement;
    if (saving && !saving.hidden) return; // the questions are out of sight
    if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || focused.matches("textarea")) return;
    if (event.key === "Enter" && !focused.matches("a, button, input, summary")) button.click();
    if (!/^[1-9]$/.test(event.key)) return;
    // Once on the button, a key too many must not change the first answer.
    const group = focused.closest("fieldset") || unanswered() || (focused !== button && groups[0]);
    const option = group && group.querySelectorAll("input")[event.key - 1];
    if (!option) return;
    option.click();
    const next = groups[groups.indexOf(group) + 1] || unanswered();
    (next ? next.querySelector(":checked") || next.querySelector("input") : button).focus();
  });
}
