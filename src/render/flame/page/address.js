// The state of the page, and how it is written after the # of its address.

/**
 * An empty text stands for the default. A text that the page does not offer is taken as empty.
 * @typedef {object} State
 * @property {string} tab
 * @property {string} event That gives the width.
 * @property {string} colour
 * @property {string} terms Of a comparison: shares or counts.
 * @property {string} side Of a comparison: which gives the width.
 * @property {string} thread See threads.js.
 * @property {[number, number]} range The first slot, and the one after the last.
 * @property {boolean} inverted
 * @property {boolean} native Whether stacks that have Python functions show their other frames too.
 * @property {string} focus
 * @property {string} ignore
 * @property {string} hide
 * @property {string} search
 * @property {number} match The one that has been stepped to, from 1; or 0.
 * @property {number[]} zoom The functions from the root to the frame that fills the width.
 * @property {number} callers The function whose callers and callees are listed, or ALL.
 * @property {string} sort The heading of the column that sorts the table.
 * @property {boolean} reversed Against that column's own direction.
 * @property {string} source The function on the tab of that name.
 * @property {string} theme
 * @typedef {(change: Partial<State>, gesture?: string) => void} Go Changes the state. Changes of one gesture, such as typing into one field, are one step of the history.
 */

const TEXT_KEYS = /** @type {const} */ ([
  "tab",
  "event",
  "colour",
  "terms",
  "side",
  "thread",
  ...FILTERS,
  "search",
  "sort",
  "source",
  "theme",
]);
const FLAG_KEYS = /** @type {const} */ (["inverted", "native", "reversed"]);

/** The part of the state that narrows the view, when it does not. */
const EVERYTHING = {
  thread: "",
  range: /** @type {[number, number]} */ ([0, data.slots]),
  focus: "",
  ignore: "",
  hide: "",
  search: "",
  zoom: /** @type {number[]} */ ([]),
  callers: ALL,
};

/**
 * A function is written as a hash of its names, so that an address is short, and still holds when the page has been
 * made again from another run.
 * @param {number} func
 */
function functionCode(func) {
  return textHash(`${functionName(func)} ${functions[func].binary}`).toString(36);
}

/** @type {Map<string, number>} */
const functionsByCode = new Map();

/** @param {number} func */
function writeFunction(func) {
  const code = functionCode(func);
  functionsByCode.set(code, func);
  return code;
}

let areAllCodesKnown = false;

/** @param {string | null} code */
function readFunction(code) {
  if (!code) return ALL;
  if (!functionsByCode.has(code) && !areAllCodesKnown) {
    functions.forEach((_, func) => writeFunction(func));
    areAllCodesKnown = true;
  }
  return functionsByCode.get(code) ?? ALL;
}

/**
 * As far as the page has its functions.
 * @param {string | null} text
 */
function readPath(text) {
  const path = text?.split(".").map(readFunction) ?? [];
  return path.includes(ALL) ? path.slice(0, path.indexOf(ALL)) : path;
}

/**
 * @param {string | null} text
 * @returns {[number, number]}
 */
function readRange(text) {
  const [start, end] =
    text
      ?.match(/^(\d+)-(\d+)$/)
      ?.slice(1)
      .map(Number) ?? EVERYTHING.range;
  return start < end && end <= data.slots ? [start, end] : EVERYTHING.range;
}

/** @param {[number, number]} range */
function isWholeRange([start, end]) {
  return end - start === data.slots;
}

/** @returns {State} */
function readAddress() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const texts = Object.fromEntries(TEXT_KEYS.map((key) => [key, fields.get(key) ?? ""]));
  return {
    .../** @type {Record<(typeof TEXT_KEYS)[number], string>} */ (texts),
    inverted: fields.has("inverted"),
    native: fields.has("native"),
    reversed: fields.has("reversed"),
    range: readRange(fields.get("range")),
    match: Number(fields.get("match")?.match(/^\d+$/) ?? 0),
    zoom: readPath(fields.get("zoom")),
    callers: readFunction(fields.get("callers")),
  };
}

/** @param {State} state */
function addressOf(state) {
  const fields = new URLSearchParams();
  for (const key of TEXT_KEYS) if (state[key]) fields.set(key, state[key]);
  for (const key of FLAG_KEYS) if (state[key]) fields.set(key, "1");
  if (!isWholeRange(state.range)) fields.set("range", state.range.join("-"));
  if (state.match) fields.set("match", String(state.match));
  if (state.callers !== ALL) fields.set("callers", writeFunction(state.callers));
  if (state.zoom.length) fields.set("zoom", state.zoom.map(writeFunction).join("."));
  return `#${fields}`;
}

/**
 * @param {State} state
 * @param {boolean} isNewStep
 */
function writeAddress(state, isNewStep) {
  const address = location.href.split("#")[0] + addressOf(state);
  try {
    if (isNewStep) history.pushState(null, "", address);
    else history.replaceState(null, "", address);
  } catch {
    // A page in a sandboxed frame may not change its address, and works without.
  }
}
