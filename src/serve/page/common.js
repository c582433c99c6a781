// What every view uses. The files of this folder are joined into one script.
// A name only ever becomes a text node. Markup comes only from the server, which escapes names.

const query = Object.fromEntries(new URLSearchParams(location.search));

function fill(node, properties, children) {
  for (const [name, value] of Object.entries(properties)) {
    if (name.startsWith("on")) node[name] = value;
    else if (value != null && value !== false) node.setAttribute(name, value);
  }
  node.append(...children.flat().filter((child) => child != null && child !== false));
  return node;
}

const element = (tag, properties = {}, ...children) => fill(document.createElement(tag), properties, children);
const shape = (tag, properties = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), properties, children);
const show = (node, ...children) => (node.replaceChildren(), fill(node, {}, children));
const button = (label, onclick, more = {}) => element("button", { type: "button", onclick, ...more }, label);
const warning = (text) => element("p", { class: "warning" }, text);
const sleep = (seconds) => new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
const capital = (word) => word[0].toUpperCase() + word.slice(1);

function markup(html, properties = {}) {
  const node = element("div", properties);
  node.innerHTML = html;
  return node;
}

// Each option is a value and its label.
function choice(label, options, value, onchange) {
  const items = options.map(([own, text]) => element("option", { value: own, selected: own === value }, text));
  const select = element("select", { "aria-label": label, onchange: () => onchange(select.value) }, items);
  return element("label", {}, element("span", {}, label), select);
}

function table(heads, rows) {
  const cells = (tag, row) => element("tr", {}, row.map((cell) => element(tag, {}, cell)));
  return element("div", { class: "scroll" }, element("table", {}, cells("th", heads), rows.map((row) => cells("td", row))));
}

function address(path, fields) {
  const given = Object.entries({ token: query.token, ...fields }).filter(([, value]) => value != null && value !== "");
  return `${path}?${new URLSearchParams(given)}`;
}

const link = (fields, ...children) => element("a", { href: address("/", fields) }, ...children);

// So that a reload, or a copy of the address, gives the same view.
function remember(fields) {
  history.replaceState(null, "", address("/", Object.assign(query, fields)));
}

const offline = element("p", { class: "offline", role: "alert", hidden: true });

// The server's answer. `onWait` is told the seconds so far while it is being worked out.
async function ask(path, fields = {}, onWait = () => {}) {
  for (const started = Date.now(); ; ) {
    const response = await fetch(address(path, fields)).catch(() => null);
    const text = await response?.text().catch(() => null);
    offline.hidden = text != null && response.status !== 403;
    if (!offline.hidden) {
      show(offline, text ?? "The server does not answer. It has stopped, or the tunnel to it has closed. What you see may be out of date.");
      await sleep(2);
    } else if (response.status === 202) {
      onWait(Math.round((Date.now() - started) / 1000));
      await sleep(0.1);
    } else if (response.ok) {
      return JSON.parse(text);
    } else {
      throw new Error(text);
    }
  }
}

const waiting = (node, what) => (seconds) =>
  show(node, element("p", { role: "status" }, element("progress"), ` ${what} (${seconds} s)`));

// Calls `refresh` for ever, but not while the page is hidden. It may return true to be called again soon.
async function keepFresh(node, refresh) {
  for (;;) {
    const isEager = await refresh().catch((error) => void show(node, warning(error.message)));
    do await sleep(isEager ? 0.3 : 2);
    while (document.hidden);
  }
}

const count = (number) => Math.round(number).toLocaleString("en");
const rough = (number) => (number >= 100 ? count(number) : String(Number(number.toPrecision(2))));

function duration(seconds) {
  const units = [[86400, "days"], [3600, "hours"], [60, "minutes"]];
  const [size, unit] = units.find(([size]) => seconds >= 2 * size) ?? [1, "seconds"];
  return `${count(seconds / size)} ${unit}`;
}
