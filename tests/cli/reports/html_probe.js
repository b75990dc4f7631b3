// Uses the report as a person would, and writes down what it sees.
const one = (selector) => document.querySelector(selector);
const range = () => one("#range").textContent;

function whileTicked(selector) {
  one(selector).click();
  const shown = range();
  one(selector).click();
  return shown;
}

const seen = { rows: document.querySelectorAll("#rows tr").length };
one("#rows button.red").click();
const image = one("#detail img");
await new Promise((settled) => {
  image.onload = image.onerror = settled;
});
seen.drawn = image.naturalWidth > 0;
seen.images = document.images.length;
seen.markupAsText = one("#detail").textContent.includes("</scr".concat("ipt><img src=x"));
seen.rerun = one("#detail .command").textContent.startsWith("hipscen run spec.toml");
seen.failing = whileTicked("[name=fail]");
seen.differing = whileTicked("#differs");
one("#next").click();
seen.second = range();
one("#search").value = one("#probe").dataset.search;
one("#search").dispatchEvent(new Event("input", { bubbles: true }));
seen.found = range();
seen.title = document.title;
document.body.appendChild(document.createElement("output")).textContent = JSON.stringify(seen);
