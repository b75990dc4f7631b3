// Shows the report that is embedded in the page as JSON: a table of cases by pool (kind of
// machine), with filters and a panel of details. `mod.rs` writes the data.

/**
 * @typedef {[label: string, value: string]} Fact
 * @typedef {{error: boolean, text: string}} Note
 * @typedef {{status: string, failing: boolean, seconds: number, facts: Fact[], notes: Note[],
 *   rerun?: string, svg?: number}} Cell
 * @typedef {{id: string, description: string | null, tags: string[], cells: (Cell | null)[]}} Row
 * @typedef {{name: string, tally: string, facts: Fact[]}} Pool
 * @typedef {{verdict: string, passed: boolean, problems: Note[], pools: Pool[], rows: Row[],
 *   svgs: string[]}} Data
 */

// Only this many rows are ever in the document, however many results there are.
const PAGE_ROWS = 200;
const GRAVEST_FIRST = "invalid crash timeout fail xpass cancelled flaky xfail skip pass".split(" ");

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} kind
 * @returns {T}
 */
function find(id, kind) {
  const found = document.getElementById(id);
  if (!(found instanceof kind)) throw new Error(`the page has no #${id}`);
  return found;
}

/**
 * Strings among the children become text, never markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

/** @type {Data} */
const data = JSON.parse(find("data", HTMLScriptElement).text);
const search = find("search", HTMLInputElement);
const poolChoice = find("pool", HTMLSelectElement);
const differs = find("differs", HTMLInputElement);
const detail = find("detail", HTMLElement);

/** @type {Map<string, HTMLInputElement>} */
const statusBoxes = new Map();
/** @type {Row[]} */
let matching = [];
let first = 0;

/** @type {(cell: Cell) => string} */
function colour({ failing, status }) {
  if (failing) return "red";
  return { pass: "green", skip: "quiet" }[status] ?? "amber";
}

/** @type {(row: Row) => number} The key to sort by: the row with the gravest result is first. */
function rank(row) {
  /** @type {(cell: Cell | null) => number} */
  const ofCell = (cell) =>
    (cell?.failing ? 0 : 100) + GRAVEST_FIRST.indexOf(cell?.status ?? "pass");
  return Math.min(...row.cells.map(ofCell));
}

/** @type {(facts: Fact[]) => HTMLElement} */
function factList(facts) {
  return make(
    "dl",
    "",
    ...facts.flatMap(([label, value]) => [make("dt", "", label), make("dd", "", value)]),
  );
}

/** @type {(note: Note) => HTMLElement} */
function noteBlock(note) {
  return make("pre", note.error ? "error" : "", note.text);
}

/** @type {(row: Row, pool: Pool, cell: Cell) => void} */
function showDetail(row, pool, cell) {
  const close = make("button", "close", "Close");
  close.onclick = hideDetail;
  const badge = make("span", `badge ${colour(cell)}`, cell.status);
  detail.replaceChildren(
    close,
    make("h2", "", row.id),
    make("p", "", badge, ` on ${pool.name}, in ${cell.seconds.toFixed(3)} s`),
    make("p", "quiet", row.description ?? ""),
    factList(row.tags.length > 0 ? [["tags", row.tags.join(", ")], ...cell.facts] : cell.facts),
    ...cell.notes.map(noteBlock),
  );
  if (cell.rerun) detail.append(make("h3", "", "Run it again"), make("pre", "command", cell.rerun));
  if (cell.svg !== undefined) {
    // The SVG is loaded as an image, so that it can run no script.
    const image = make("img", "");
    image.src = `data:image/svg+xml,${encodeURIComponent(data.svgs[cell.svg])}`;
    image.alt = "The case's steps, by device and stream";
    detail.append(make("h3", "", "Plan"), make("figure", "", image));
  }
  detail.hidden = false;
}

/** @type {() => void} */
function hideDetail() {
  detail.hidden = true;
  document.querySelector("[aria-current]")?.removeAttribute("aria-current");
}

/** @type {(row: Row) => HTMLElement} */
function tableRow(row) {
  const cells = row.cells.map((cell, column) => {
    if (!cell) return make("td", "quiet", "absent");
    const button = make("button", `badge ${colour(cell)}`, cell.status);
    button.onclick = () => {
      hideDetail();
      button.setAttribute("aria-current", "true");
      showDetail(row, data.pools[column], cell);
    };
    return make("td", "", button);
  });
  return make("tr", "", make("th", "", row.id), ...cells);
}

/** @type {(start: number) => void} */
function showPage(start) {
  first = start;
  const rows = matching.slice(first, first + PAGE_ROWS);
  const last = first + rows.length;
  find("rows", HTMLElement).replaceChildren(...rows.map(tableRow));
  find("range", HTMLElement).textContent =
    rows.length > 0 ? `${first + 1} to ${last} of ${matching.length} cases` : "No case matches";
  find("previous", HTMLButtonElement).disabled = first === 0;
  find("next", HTMLButtonElement).disabled = last >= matching.length;
}

/** @type {() => void} */
function applyFilters() {
  const words = search.value.toLowerCase().split(" ").filter(Boolean);
  const statuses = [...statusBoxes].filter(([, box]) => box.checked).map(([status]) => status);
  const column = poolChoice.selectedIndex - 1;
  matching = data.rows.filter((row) => {
    const cells = (column < 0 ? row.cells : [row.cells[column]]).filter((cell) => cell !== null);
    if (!cells.some((cell) => statuses.length === 0 || statuses.includes(cell.status)))
      return false;
    if (differs.checked && row.cells.every((cell) => cell?.status === row.cells[0]?.status))
      return false;
    if (words.length === 0) return true;
    const notes = cells.flatMap((cell) => cell.notes.map((note) => note.text));
    const text = [row.id, ...row.tags, ...notes].join("\n").toLowerCase();
    return words.every((word) => text.includes(word));
  });
  showPage(0);
}

/** @type {() => void} */
function showSummary() {
  document.title = `hipscen: ${data.verdict}`;
  find("verdict", HTMLElement).append(make("span", data.passed ? "green" : "red", data.verdict));
  find("problems", HTMLElement).append(...data.problems.map(noteBlock));
  for (const { name, tally, facts } of data.pools) {
    find("pools", HTMLElement).append(
      make("section", "card", make("h2", "", name), tally, factList(facts)),
    );
    find("columns", HTMLElement).append(make("th", "", name));
    poolChoice.append(make("option", "", name));
  }
  const present = new Set(data.rows.flatMap((row) => row.cells.map((cell) => cell?.status)));
  for (const status of GRAVEST_FIRST.filter((status) => present.has(status))) {
    const box = make("input", "");
    box.type = "checkbox";
    box.name = status;
    statusBoxes.set(status, box);
    find("statuses", HTMLElement).append(make("label", "", box, ` ${status}`), " ");
  }
}

const ranks = new Map(data.rows.map((row) => [row, rank(row)]));
data.rows.sort((one, other) => (ranks.get(one) ?? 0) - (ranks.get(other) ?? 0));
showSummary();
applyFilters();

const filters = find("filters", HTMLFormElement);
filters.oninput = applyFilters;
filters.addEventListener("submit", (event) => event.preventDefault());
find("previous", HTMLButtonElement).onclick = () => showPage(first - PAGE_ROWS);
find("next", HTMLButtonElement).onclick = () => showPage(first + PAGE_ROWS);
document.addEventListener("keydown", (event) => event.key === "Escape" && hideDetail());
