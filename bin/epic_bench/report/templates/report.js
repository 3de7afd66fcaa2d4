// The page can be read without this script. It adds sorting, filtering, folding on phones, and the picker.
"use strict";

const IS_PHONE = matchMedia("(max-width: 40rem)").matches;
// On a phone, a table shows so many rows at first. The style sheet's rule for "cut" has the same number.
const ROWS_ON_A_PHONE = 10;
const PAIR_FRAGMENT = "#pair?";
const collator = new Intl.Collator("en", { numeric: true });

/** Appends a new element with this text to the parent, and returns it. */
function add(parent, tag, text, className = "") {
  const element = document.createElement(tag);
  element.textContent = text;
  element.className = className;
  return parent.appendChild(element);
}

// ---- Tables ----

/** A cell's text, without the explanation that a verdict folds away. */
function wordsOf(cell) {
  return (cell.querySelector("summary") ?? cell).textContent.trim();
}

/** What a cell sorts by: its words, its data-sort, or the number before its small print. Null if it has none. */
function sortKey(cell, isWord) {
  if (!cell) return null;
  if (isWord) return wordsOf(cell) || null;
  const text = cell.dataset.sort ?? cell.firstChild?.textContent.replaceAll(",", "");
  const number = parseFloat(text);
  return Number.isNaN(number) ? null : number;
}

/** Sorts a table by a heading's column: best first, and the other way round at the next click. */
function sortBy(heading) {
  const isWord = heading.classList.contains("word");
  const previousOrder = heading.getAttribute("aria-sort");
  const isAscending = previousOrder ? previousOrder === "descending" : heading.matches(".word, .low");
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", isAscending ? "ascending" : "descending");

  const body = heading.closest("table").tBodies[0];
  const keys = new Map([...body.rows].map((row) => [row, sortKey(row.cells[heading.cellIndex], isWord)]));
  const withKey = [...body.rows].filter((row) => keys.get(row) !== null);
  const withoutKey = [...body.rows].filter((row) => keys.get(row) === null);
  const compare = isWord ? collator.compare : (a, b) => a - b;
  const direction = isAscending ? 1 : -1;
  withKey.sort((a, b) => direction * compare(keys.get(a), keys.get(b)));
  body.append(...withKey, ...withoutKey);
}

/** Hides the rows whose names and words lack the text, and says so in the table's notice. */
function filterBy(frame, text) {
  const wanted = text.toLowerCase();
  const rows = [...frame.querySelector("tbody").rows];
  for (const row of rows) {
    const cells = [...row.querySelectorAll("th, .word")];
    row.hidden = !cells.some((cell) => wordsOf(cell).toLowerCase().includes(wanted));
  }
  const shown = rows.filter((row) => !row.hidden).length;
  const notice = frame.querySelector(".filtered");
  notice.hidden = text === "";
  notice.cells[0].textContent = `Filtered by “${text}”: ${shown} of ${rows.length} rows are shown.`;
  showAllRows(frame);
}

/** Leaves a long table its first rows and this run's, above a button that shows the others. */
function cutShort(frame) {
  const rowCount = frame.querySelector("tbody").rows.length;
  if (rowCount <= ROWS_ON_A_PHONE) return;
  frame.classList.add("cut");
  const button = add(frame, "button", `Show all ${rowCount} rows`, "show-all");
  button.addEventListener("click", () => showAllRows(frame));
}

/** Undoes `cutShort`. */
function showAllRows(frame) {
  frame.classList.remove("cut");
}

/** A heading in a few words. Small print that only describes a group or an interval is left out. */
function shortHeading(heading) {
  const parts = [...(heading.querySelector("button") ?? heading).childNodes];
  const isLeftOut = (part) => part.nodeName === "SMALL" && (heading.matches(".part") || part.textContent.includes("95%"));
  const kept = parts.filter((part) => !isLeftOut(part));
  return kept.map((part) => part.textContent.trim()).join(" ").trim();
}

/** Gives each cell its heading, which it shows on a phone, where every row wraps. */
function labelCells(table) {
  const labels = [...table.tHead.rows[0].cells].map(shortHeading);
  for (const cell of table.querySelectorAll("tbody td:not([colspan])")) {
    if (cell.textContent.trim()) cell.dataset.label = labels[cell.cellIndex];
  }
}

/** Adds a hidden row for the filter's notice. It is in the table's head, which every printed sheet repeats. */
function addFilterNotice(table) {
  const notice = table.tHead.insertRow();
  notice.className = "filtered";
  notice.hidden = true;
  const cell = notice.insertCell();
  cell.colSpan = table.tHead.rows[0].cells.length;
  cell.ariaLive = "polite";
}

/** Makes a table sort and filter, and fits it to a phone. */
function setUpTable(frame) {
  for (const heading of frame.querySelectorAll("thead th")) {
    // A button lets the keyboard reach the heading.
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    heading.append(button);
    heading.addEventListener("click", () => sortBy(heading));
  }
  const box = frame.querySelector("input");
  box.addEventListener("input", () => filterBy(frame, box.value.trim()));
  const table = frame.querySelector("table");
  addFilterNotice(table);
  labelCells(table);
  if (IS_PHONE) cutShort(frame);
}

// ---- Figures ----

/** Makes the link save the embedded picture. A browser would only open a link to another local file. */
function setUpFigure(figure) {
  const link = figure.querySelector("figcaption a");
  link.addEventListener("click", () => {
    link.href = figure.querySelector("img").src;
  });
}

// ---- The picker of two entries ----

/** The two <option>s that are chosen, A and then B. */
function chosenPair(picker) {
  return [...picker.querySelectorAll("select")].map((select) => select.selectedOptions[0]);
}

/** A minus B on each metric, as {winner, value, ends}. Null unless the challenge has both. */
function gapsBetween(a, b, pairs) {
  // Each pair is stored one way round only.
  const forward = pairs[`${a.value} ${b.value}`];
  const stored = forward ?? pairs[`${b.value} ${a.value}`];
  if (!stored) return null;
  const sign = forward ? 1 : -1;
  return stored.map(([winner, value, ...ends]) => ({
    winner: sign * winner,
    value: sign * value,
    ends: ends.map((end) => sign * end).sort((low, high) => low - high),
  }));
}

/** Appends a cell with the difference and its interval, and one with the verdict. */
function addGapCells(row, gap, decimals, a, b) {
  const difference = add(row, "td", gap.value.toFixed(decimals));
  add(difference, "small", gap.ends.map((end) => end.toFixed(decimals)).join(" to "));
  if (gap.winner === 0) {
    add(row, "td", gap.ends.length > 0 ? "within noise" : "no replicates to tell", "word");
    return;
  }
  const verdict = add(row, "td", "", "word real");
  add(verdict, "bdi", gap.winner > 0 ? a.text : b.text);
  verdict.append(" is really better");
}

/** Fills the picker's table for the chosen pair, and points its link at that pair. */
function showPair(picker, data) {
  const [a, b] = chosenPair(picker);
  const table = picker.querySelector("#picked");
  table.tBodies[0].replaceChildren();
  for (const challenge of data.challenges) {
    const row = table.tBodies[0].insertRow();
    add(row, "th", challenge.id);
    const gaps = gapsBetween(a, b, challenge.pairs);
    if (gaps) {
      gaps.forEach((gap, metric) => addGapCells(row, gap, data.decimals[metric], a, b));
    } else {
      const reason = a.value === b.value ? "Pick two different entries." : "Not both were scored here.";
      add(row, "td", reason, "word").colSpan = table.tHead.rows[0].cells.length - 1;
    }
  }
  labelCells(table);
  const keys = new URLSearchParams({ a: a.dataset.key, b: b.dataset.key });
  picker.querySelector("#pair-link").setAttribute("href", PAIR_FRAGMENT + keys);
}

/** Chooses the entries that the address names, as in "#pair?a=first&b=second", and warns of unknown ones. */
function chooseLinkedPair(picker) {
  const keys = new URLSearchParams(location.hash.slice(PAIR_FRAGMENT.length));
  const [selectA, selectB] = picker.querySelectorAll("select");
  const unknown = [];
  for (const [select, key] of [[selectA, keys.get("a")], [selectB, keys.get("b")]]) {
    const option = [...select.options].find((each) => each.dataset.key === key);
    if (option) option.selected = true;
    else unknown.push(`“${key ?? ""}”`);
  }
  const warning = picker.querySelector("#pair-unknown");
  warning.hidden = unknown.length === 0;
  warning.textContent = `This page has no entry ${unknown.join(" or ")}, so it shows another pair than the link names.`;
}

/** Keeps the picker's choices, its table and the page's address in step with each other. */
function setUpPicker(picker) {
  const data = JSON.parse(picker.querySelector("script").textContent);
  const showAddressedPair = () => {
    if (location.hash.startsWith(PAIR_FRAGMENT)) chooseLinkedPair(picker);
    showPair(picker, data);
  };
  picker.addEventListener("change", () => {
    showPair(picker, data);
    picker.querySelector("#pair-unknown").hidden = true;
    history.replaceState(null, "", picker.querySelector("#pair-link").getAttribute("href"));
  });
  addEventListener("hashchange", showAddressedPair);
  showAddressedPair();
}

// ---- Finding things ----

/** Unfolds an element and all that holds it, and scrolls to it. */
function reveal(element) {
  for (let holder = element; holder; holder = holder.parentElement) {
    if (holder.tagName === "DETAILS") holder.open = true;
  }
  const ownFold = element.querySelector(":scope > .fold");
  if (ownFold) ownFold.open = true;
  element.scrollIntoView();
}

/** Reveals the element that a fragment such as "#guide" leads to, if there is one. */
function revealFragment(fragment) {
  const id = fragment.startsWith(PAIR_FRAGMENT) ? "pair" : decodeURIComponent(fragment.slice(1));
  const element = document.getElementById(id);
  if (element) reveal(element);
}

/** Folds the page on a phone, and makes every link within the page unfold its target. */
function setUpNavigation() {
  if (IS_PHONE) {
    for (const fold of document.querySelectorAll(".fold")) fold.open = false;
  }
  // A click on the link to where one already is changes no address, but must unfold that place too.
  document.addEventListener("click", (event) => {
    const link = event.target.closest("a[href^='#']");
    if (!link) return;
    if (link.closest("nav")) document.querySelector("nav").togglePopover?.(false);
    revealFragment(link.hash);
  });
  addEventListener("hashchange", () => revealFragment(location.hash));
  revealFragment(location.hash);
}

document.querySelectorAll(".table").forEach(setUpTable);
document.querySelectorAll("figure").forEach(setUpFigure);
document.querySelectorAll("#pair").forEach(setUpPicker);
document.documentElement.classList.add("scripted");
setUpNavigation();
