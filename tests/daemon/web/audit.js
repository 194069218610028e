// The body of a function that browser_test.cpp runs in each page. It returns what is wrong with the page.
const faults = new Set();
const each = (selector, check) => document.querySelectorAll(selector).forEach(check);

function luminance(colour) {
  const [red, green, blue] = colour.match(/[\d.]+/g).map((value) => ((value / 255 + 0.055) / 1.055) ** 2.4);
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

function groundOf(element) {
  const colour = getComputedStyle(element).backgroundColor;
  return colour == "rgba(0, 0, 0, 0)" ? groundOf(element.parentElement) : colour;
}

if (luminance(groundOf(document.body)) < 0.5 != matchMedia("(prefers-color-scheme: dark)").matches) {
  faults.add("it ignores the colour scheme");
}
if (document.documentElement.scrollWidth > document.documentElement.clientWidth) {
  faults.add("it is wider than the screen");
}
if (document.querySelectorAll("h1").length != 1 || !document.title) {
  faults.add("it needs one heading and a title");
}
for (const { name } of performance.getEntriesByType("resource")) {
  if (new URL(name).origin != location.origin) faults.add(`it loads ${name}`);
}
each("body :not(svg *)", (element) => {
  if ([...element.childNodes].some((node) => node.nodeType == Node.TEXT_NODE && node.data.trim())) {
    const shades = [getComputedStyle(element).color, groundOf(element)].map((colour) => luminance(colour) + 0.05);
    if (Math.max(...shades) / Math.min(...shades) < 4.5) faults.add(`too little contrast: ${element.outerHTML}`);
  }
});
each("input:not([type=hidden]), select", (field) => {
  if (!field.labels.length && !field.ariaLabel) faults.add(`no label: ${field.outerHTML}`);
});
const statusOfMark = new Map();
each(".cell", (cell) => {
  const status = statusOfMark.get(cell.textContent) ?? cell.className;
  if (!cell.textContent || status != cell.className) faults.add(`told by colour alone: ${cell.className}`);
  statusOfMark.set(cell.textContent, status);
});
return [...faults].join("\n");
