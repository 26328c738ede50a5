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
  return nanoseconds >= 1e9 ? `${numberText(nanoseconds / 1e9)} s` : `${numberText(nanoseconds / 1e6)} ms`;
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

/**
 * A cell with a bar behind its percentage.
 * @param {number} part
 * @param {number} whole
 */
function shareCell(part, whole) {
  const text = percentText(part, whole);
  const cell = element("td", { className: part ? "" : "faint" }, text);
  cell.style.background = `linear-gradient(to left, var(--heat) ${text}, transparent 0)`;
  return cell;
}

/**
 * A name that is too long loses its templates' arguments, then its outer scopes or packages, and only
 * then its end. One of Python or JavaScript loses its file's folders, and then its file.
 * @param {string} name
 * @param {number} room in letters
 */
function fittedName(name, room) {
  if (name.length <= room) return name;
  for (let longer = ""; longer !== name;)
    [longer, name] = [name, name.replace(/(?<=\w)(?<!operator)<[^<>]*>/g, "")];
  const isScripted = /^(py|js)::/.test(name);
  if (isScripted) name = name.replace(/^(\w+::[^:]*:).*\//, "$1");
  if (isScripted && name.length > room) name = name.split(":")[2];
  const scopes = name.split(/(?<=::(?![^<]*>)|[./](?!\d|cold|part|isra|constprop|llvm|lto_priv))/);
  while (!isScripted && scopes.length > 1 && scopes.join("").length > room) scopes.shift();
  name = scopes.join("");
  return name.length > room ? `${name.slice(0, room - 1)}…` : name;
}
