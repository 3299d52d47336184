/** Adds the filter, and unfolds the object that a link leads to. The page reads well without it. */
export const PLAN_SCRIPT = /* js */ `
const MIN_UNFOLDING_LENGTH = 5;
const MAX_UNFOLDED_CARDS = 20;
const search = document.querySelector("#search");
const toggles = [...document.querySelectorAll(".tally input")];
const main = document.querySelector("main");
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

/** Reads deploy/web, deployments/web and deployment.apps/shop/web as kubectl would. */
function isNamed(card, word) {
  const [type, ...path] = word.split("/");
  const stem = type.split(".")[0].replace(/(ie|e)?s$/, "");
  const textOf = (part) => card.querySelector(part).textContent.toLowerCase();
  return path.length > 0 && textOf(".kind").startsWith(stem) && textOf("b").includes(path.join("/"));
}

/** Opens whatever folds a word away, unless the card's own line has the word too. */
function unfoldMatches(card, words) {
  const title = card.querySelector("summary").textContent.toLowerCase();
  const sought = words.filter((word) => !title.includes(word) && !isNamed(card, word));
  if (sought.length === 0) return;
  card.open = true;
  for (const fold of card.querySelectorAll(".fold:not([open])")) {
    const text = fold.textContent.toLowerCase();
    fold.open = sought.some((word) => text.includes(word));
  }
}

function filter() {
  const words = search.value.toLowerCase().split(/\\s+/).filter(Boolean);
  const outcomes = toggles.filter((toggle) => toggle.checked).map((toggle) => toggle.value);
  cards.forEach((card, index) => {
    const matches = words.every((word) => texts[index].includes(word) || isNamed(card, word));
    card.hidden = !matches || !outcomes.includes(card.dataset.outcome);
  });
  main.classList.toggle("filtered", words.length > 0 || outcomes.length < toggles.length);
  for (const list of document.querySelectorAll(".list")) {
    list.hidden = !list.querySelector(".object:not([hidden])");
  }
  for (const link of document.querySelectorAll(".islands a")) {
    link.classList.toggle("dimmed", cardAt(link).hidden);
  }
  const shown = cards.filter((card) => !card.hidden);
  document.querySelector("#shown").value = shown.length + " of " + cards.length + " shown";
  // The first letters of a word are found everywhere, and unfolding all that would be slow.
  const telling = words.filter((word) => word.length >= MIN_UNFOLDING_LENGTH);
  if (shown.length <= MAX_UNFOLDED_CARDS) for (const card of shown) unfoldMatches(card, telling);
}

function clearFilter() {
  search.value = "";
  for (const toggle of toggles) toggle.checked = true;
  filter();
}

function reveal(card) {
  if (!card?.matches(".object")) return;
  if (card.hidden) clearFilter();
  card.open = true;
  card.scrollIntoView();
}

const revealLinked = () => reveal(document.getElementById(location.hash.slice(1)));

document.addEventListener("input", () => {
  filter();
  // The results begin right below the toolbar, which a reader who has scrolled down would miss.
  const isPinned = getComputedStyle(main.firstElementChild).position === "sticky";
  if (isPinned && main.getBoundingClientRect().top < 0) scrollTo(0, 0);
});

document.addEventListener("click", (event) => {
  const link = event.target.closest('a[href^="#object-"]');
  if (link) reveal(cardAt(link));
});

addEventListener("hashchange", revealLinked);

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") clearFilter();
  if (event.key === "/" && event.target !== search) {
    event.preventDefault();
    search.focus();
  }
});

for (const control of document.querySelectorAll(".toolbar [hidden]")) control.hidden = false;
revealLinked();
`;
