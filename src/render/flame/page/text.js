// Numbers as words, and elements. Names only ever enter the page as text nodes.

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
function byId(id, type) {
  const found = document.getElementById(id);
  if (found instanceof type) return found;
  throw new Error(`the page lacks ${id}`);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {...(Node | string)} children
 */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/**
 * A handler for something that moves when it is clicked, so that the second click of a double one would hit another.
 * @param {(event: MouseEvent) => void} act
 */
function onFirstClick(act) {
  return (/** @type {MouseEvent} */ event) => {
    if (event.detail <= 1) act(event);
  };
}

/**
 * FNV-1a.
 * @param {string} text
 */
function textHash(text) {
  let hash = 0x811c9dc5;
  for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193);
  return hash >>> 0;
}

/** @param {string} name */
function themeColour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

/**
 * Gives a canvas the pixels of its box, which clears it.
 * @param {HTMLCanvasElement} canvas
 */
function startDrawing(canvas) {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(devicePixelRatio, devicePixelRatio);
  return pen;
}

const wholeNumbers = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });

/** @param {number} value */
function numberText(value) {
  return Math.abs(value) >= 100 ? wholeNumbers.format(value) : String(Number(value.toPrecision(3)));
}

/** @param {number} nanoseconds */
function timeText(nanoseconds) {
  if (nanoseconds >= 1e9) return `${numberText(nanoseconds / 1e9)} s`;
  return nanoseconds >= 1e6 || !nanoseconds
    ? `${numberText(nanoseconds / 1e6)} ms`
    : `${numberText(nanoseconds / 1e3)} µs`;
}

/**
 * @param {number} count
 * @param {string} noun One that takes an s.
 */
function countText(count, noun) {
  return `${wholeNumbers.format(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} count */
function shortCountText(count) {
  if (count < 1e5) return wholeNumbers.format(count);
  const thousands = Math.min(Math.floor(Math.log10(count) / 3), 4);
  return `${numberText(count / 1000 ** thousands)} ${"kMGT"[thousands - 1]}`;
}

/**
 * @param {Member} event
 * @param {number} period
 */
function shortAmountText(event, period) {
  return event.isTime ? timeText(period) : shortCountText(period);
}

/**
 * @param {Member} event
 * @param {number} period
 */
function amountText(event, period) {
  return event.isTime ? timeText(period) : `${wholeNumbers.format(period)} events`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
function percentText(part, whole) {
  return `${(whole ? (100 * part) / whole : 0).toFixed(2)}%`;
}

/**
 * @param {Metric} metric
 * @param {number} value
 */
function valueText(metric, value) {
  return metric.isShare ? `${numberText(100 * value)}%` : numberText(value);
}

/**
 * @param {Metric} metric
 * @param {Estimate} result
 */
function estimateText(metric, result) {
  if (result.withheld) return "withheld";
  const [value, error] = [
    valueText(metric, result.value),
    valueText(metric, Number(result.error.toPrecision(2))),
  ];
  const text = result.isBound ? `0 (<${error})` : `${value} ± ${error}`;
  return metric.isBridged ? `${text} (estimate)` : text;
}

/** @param {number} func */
function functionName(func) {
  return func === ALL
    ? "all"
    : functions[func].name + (functions[func].kind === "inlined" ? " (inlined)" : "");
}

/** @type {string[] | null} */
let knownBinaries = null;

function binaryNames() {
  return (knownBinaries ??= [...new Set(functions.map(({ binary }) => binary))].filter(Boolean));
}

/**
 * @param {string} label
 * @param {string} value
 */
function fact(label, value, remark = "") {
  return element("span", { className: "fact" }, `${label}: `, element("strong", {}, value), ` ${remark} `);
}

/**
 * A cell with a bar behind its percentage, and perhaps the amount before that.
 * @param {number} part
 * @param {number} whole
 */
function shareCell(part, whole, amount = "") {
  const text = percentText(part, whole);
  const cell = element("td", { className: part ? "share" : "share faint" }, element("span", {}, text));
  if (amount) cell.prepend(element("small", {}, `${amount} `));
  cell.style.setProperty("--share", text);
  return cell;
}

/**
 * @param {Metric} metric
 * @param {Estimate} result
 */
function estimateCell(metric, result) {
  const { withheld } = result;
  return element(
    "td",
    { className: withheld ? "faint" : "", title: withheld ?? "" },
    estimateText(metric, result),
  );
}

/**
 * Without its templates' arguments; or, in Python or JavaScript, its file's folders.
 * @param {string} name
 */
function withoutDetails(name) {
  for (let longer = ""; longer !== name;)
    [longer, name] = [name, name.replace(/(?<=\w)(?<!operator)<[^<>]*>/g, "")];
  return name.replace(/^((?:py|js)::[^:]*:).*\//, "$1");
}

/**
 * A name that is too long loses its details, then its outer scopes or packages, and only then its end. One of Python
 * or JavaScript loses its file in place of the scopes. One in brackets, as of a binary, has only its end to lose.
 * @param {string} name
 * @param {number} room in letters
 */
function fittedName(name, room) {
  if (name.length <= room) return name;
  if (name.startsWith("[")) return `${name.slice(0, room - 1)}…`;
  name = withoutDetails(name);
  const isScripted = /^(py|js)::/.test(name);
  if (isScripted && name.length > room) name = name.split(":")[2];
  const scopes = name.split(/(?<=::(?![^<]*>)|[./](?!\d|cold|part|isra|constprop|llvm|lto_priv))/);
  while (!isScripted && scopes.length > 1 && scopes.join("").length > room) scopes.shift();
  name = scopes.join("");
  return name.length > room ? `${name.slice(0, room - 1)}…` : name;
}
