/** Adds the filter, and unfolds the object that a link leads to. The page reads well without it. */
export const PLAN_SCRIPT = /* js */ `
const search = document.querySelector("#search");
const toggles = [...document.querySelectorAll(".tally input")];
const cards = [...document.querySelectorAll(".object")];
const texts = cards.map(searchableText);

/** Leaves out the names of prerequisites, or a name would find all that wait for it. */
function searchableText(card) {
  const parts = [...card.querySelectorAll("summary, td, .notice")];
  return parts.map((part) => part.textContent).join(" ").toLowerCase();
}

function cardAt(link) {
  return document.getElementById(link.getAttribute("href").slice(1));
}

function filter() {
  const words = search.value.toLowerCase().split(/\\s+/);
  const outcomes = toggles.filter((toggle) => toggle.checked).map((toggle) => toggle.value);
  cards.forEach((card, index) => {
    const matches = words.every((word) => texts[index].includes(word));
    card.hidden = !matches || !outcomes.includes(card.dataset.outcome);
  });
  for (const list of document.querySelectorAll(".list")) {
    list.hidden = !list.querySelector(".object:not([hidden])");
  }
  for (const link of document.querySelectorAll(".islands a")) {
    link.classList.toggle("dimmed", cardAt(link).hidden);
  }
  const shown = cards.filter((card) => !card.hidden).length;
  document.querySelector("#shown").value = shown + " of " + cards.length + " shown";
}

function clearFilter() {
  search.value = "";
  for (const toggle of toggles) toggle.checked = true;
  filter();
}

document.addEventListener("input", filter);

document.addEventListener("click", (event) => {
  const link = event.target.closest('a[href^="#object-"]');
  if (!link) return;
  const card = cardAt(link);
  if (card.hidden) clearFilter();
  card.open = true;
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") clearFilter();
  if (event.key === "/" && event.target !== search) {
    event.preventDefault();
    search.focus();
  }
});

for (const control of document.querySelectorAll(".toolbar [hidden]")) control.hidden = false;
`;
