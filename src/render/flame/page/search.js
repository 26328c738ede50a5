// Which functions a search finds, and where in the graph they are.

/** @type {string[] | null} */
let lowerNames = null;

/**
 * Finds a name as the page shows it anywhere: whole, with its binary after it, or shortened to fit a frame.
 * @param {string} query In lower case, with single spaces.
 */
function findText(query) {
  const names = (lowerNames ??= functions.map((_, func) => functionName(func).toLowerCase()));
  const text = query.replace(/…$/, "") || query;
  const lastSpace = text.lastIndexOf(" ");
  const [head, lastWord] = [text.slice(0, Math.max(lastSpace, 0)), text.slice(lastSpace + 1)];
  const binaries = new Set(binaryNames().filter((binary) => binary.toLowerCase() === lastWord));
  const words = text.match(/\w+/g) ?? [];
  const mayBeShortened = (/** @type {string} */ name) =>
    words.length > 1 && words.every((word) => name.includes(word));
  return flagFunctions(({ binary }, func) => {
    const name = names[func];
    if (name.includes(text) || (binaries.has(binary) && name.includes(head))) return true;
    return mayBeShortened(name) && withoutDetails(name).includes(text);
  });
}

/**
 * Plain text matches in any letter case; /text/ is a regular expression. Null if there is nothing to look for, or
 * the expression is wrong.
 * @param {string} query
 */
function findFunctions(query) {
  const text = query.trim();
  if (!text) return null;
  if (!/^\/.+\/$/.test(text)) return findText(text.toLowerCase().replace(/\s+/g, " "));
  const pattern = compilePattern(text.slice(1, -1));
  return (
    pattern &&
    flagFunctions(
      ({ name, kind }, func) =>
        pattern.test(name) || (kind === "inlined" && pattern.test(functionName(func))),
    )
  );
}

/** The frames that match, the widest first, whether or not they are wide enough to be drawn. */
class Matches {
  /**
   * @param {Picked} picked
   * @param {Measure} measure
   * @param {Uint8Array} flags
   * @param {boolean} isInverted
   */
  constructor(picked, measure, flags, isInverted) {
    this.isInverted = isInverted;
    const { tree, weights } = isInverted
      ? weighFromMatches(picked, measure, flags)
      : weighMatches(picked, measure, flags);
    this.tree = tree;
    this.weights = weights;
    this.descending = weights
      .filter((weight) => weight > 0)
      .sort()
      .reverse();
    this.count = this.descending.length;
  }

  /**
   * The functions from the graph's root to one match.
   * @param {number} index
   */
  path(index) {
    const weight = this.descending[index];
    let node = -1;
    for (let tied = this.descending.indexOf(weight); tied <= index; tied++)
      node = this.weights.indexOf(weight, node + 1);
    const path = [];
    for (; node >= 0; node = this.tree.caller[node]) path.push(this.tree.func[node]);
    return this.isInverted ? path : path.reverse();
  }
}

/** @typedef {{tree: {func: Int32Array, caller: Int32Array}, weights: Float64Array}} WeighedTree */

/**
 * @param {Picked} picked
 * @param {Measure} measure
 * @param {Uint8Array} flags
 * @returns {WeighedTree}
 */
function weighMatches(picked, measure, flags) {
  const weights = new Float64Array(picked.nodeCount);
  for (let node = 0; node < picked.nodeCount; node++)
    if (flags[picked.nodes.func[node]]) weights[node] = measure.weight(picked.total, node);
  return { tree: picked.nodes, weights };
}

/**
 * The stacks, each cut off above its innermost match. Read upwards, they are paths of the inverted graph.
 * @param {Picked} picked
 * @param {Measure} measure
 * @param {Uint8Array} flags
 * @returns {WeighedTree}
 */
function weighFromMatches(picked, measure, flags) {
  const { func, caller } = picked.nodes;
  const tree = new TreeBuilder(picked.nodeCount);
  const placeOf = new Int32Array(picked.nodeCount).fill(-1);
  const weights = new Float64Array(picked.nodeCount);
  for (let node = 0; node < picked.nodeCount; node++) {
    const isMatch = flags[func[node]];
    const above = isMatch || caller[node] < 0 ? -1 : placeOf[caller[node]];
    if (!isMatch && above < 0) continue;
    placeOf[node] = tree.intern(above, func[node]);
    weights[placeOf[node]] += measure.weight(picked.self, node);
  }
  return { tree, weights };
}
