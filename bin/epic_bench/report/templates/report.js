"use strict";
const collator = new Intl.Collator("en", { numeric: true });

// A cell sorts by its data-sort, or else by its own text without the small print.
function keyOf(cell, isWord) {
  if (!cell) return null;
  if (isWord) return cell.textContent.trim() || null;
  const number = parseFloat(cell.dataset.sort ?? cell.firstChild?.textContent.replaceAll(",", ""));
  return Number.isNaN(number) ? null : number;
}

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const isWord = heading.classList.contains("word");
  const before = heading.getAttribute("aria-sort");
  const ascending = before ? before === "descending" : heading.matches(".word, .low");
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");

  const rows = [...body.rows].map((row) => ({ row, key: keyOf(row.cells[heading.cellIndex], isWord) }));
  rows.sort(({ key: a }, { key: b }) => {
    if (a === null || b === null) return (a === null) - (b === null);
    return (ascending ? 1 : -1) * (isWord ? collator.compare(a, b) : a - b);
  });
  body.append(...rows.map(({ row }) => row));
}

function filterBy(box) {
  const wanted = box.value.trim().toLowerCase();
  const frame = box.closest(".table");
  const rows = [...frame.querySelector("tbody").rows];
  for (const row of rows) {
    const words = [...row.querySelectorAll("th, .word")].map((cell) => cell.textContent.toLowerCase());
    row.hidden = !words.some((word) => word.includes(wanted));
  }
  frame.querySelector(".unmatched").hidden = rows.some((row) => !row.hidden);
}

// On a phone each row wraps, and its cells then show their headings.
function labelCells(table) {
  const labels = [...table.tHead.rows[0].cells].map((heading) =>
    [...(heading.querySelector("button") ?? heading).childNodes]
      .filter((node) => node.nodeName !== "SMALL" || !(heading.matches(".part") || node.textContent.includes("95%")))
      .map((node) => node.textContent.trim())
      .join(" "),
  );
  for (const cell of table.querySelectorAll("tbody td:not([colspan])")) {
    if (cell.textContent.trim()) cell.dataset.label = labels[cell.cellIndex];
  }
}

function add(parent, tag, text, className = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text, className }));
}

function showPair(picker, { decimals, challenges }) {
  const [a, b] = [...picker.querySelectorAll("select")].map((select) => select.selectedOptions[0]);
  const body = picker.querySelector("#picked tbody");
  body.replaceChildren();
  for (const { id, pairs } of challenges) {
    const row = body.insertRow();
    add(row, "th", id);
    const forward = pairs[`${a.value} ${b.value}`];
    const gaps = forward ?? pairs[`${b.value} ${a.value}`];
    if (!gaps) {
      add(row, "td", a.value === b.value ? "Pick two different entries." : "Not both were scored here.", "word").colSpan = 4;
      continue;
    }
    gaps.forEach(([winner, ...numbers], metric) => {
      const [value, ...ends] = numbers.map((number) => (forward ? number : -number));
      const shown = (number) => number.toFixed(decimals[metric]);
      add(add(row, "td", shown(value)), "small", ends.sort((x, y) => x - y).map(shown).join(" to "));
      const verdict = add(row, "td", "", winner ? "word real" : "word");
      if (winner) add(verdict, "bdi", (winner > 0 === Boolean(forward) ? a : b).text);
      verdict.append(winner ? " is really better" : ends.length ? "within noise" : "no replicates to tell");
    });
  }
  labelCells(body.parentNode);
}

for (const heading of document.querySelectorAll(".table thead th")) {
  const button = document.createElement("button");
  button.append(...heading.childNodes);
  heading.append(button);
  heading.addEventListener("click", () => sortBy(heading));
}
for (const box of document.querySelectorAll(".table input")) box.addEventListener("input", () => filterBy(box));
document.querySelectorAll(".table table").forEach(labelCells);

// Browsers only open a link to another local file. The picture itself can be saved, wherever the page lies.
for (const figure of document.querySelectorAll("figure")) {
  figure.querySelector("a").addEventListener("click", ({ target }) => (target.href = figure.querySelector("img").src));
}

const picker = document.querySelector("#pair");
if (picker) {
  const data = JSON.parse(picker.querySelector("script").textContent);
  picker.addEventListener("change", () => showPair(picker, data));
  showPair(picker, data);
}
document.documentElement.classList.add("scripted");
