// The list from which the reader chooses a process, the threads of one name, or one thread.

/** Of each kind. A list of many thousands is slow to build, and of no use. */
const MOST_CHOICES = 300;

/**
 * @typedef {Data["threads"][number]} Thread
 * @typedef {{key: string, threads: Thread[], sums: Float64Array, weight: number}} ThreadGroup
 * @typedef {object} Grouping
 * @property {string} heading
 * @property {(thread: Thread) => string} key As the address has it.
 * @property {(threads: Thread[]) => string} label They come with the busiest first.
 * @property {(group: ThreadGroup) => boolean} isListed
 */

/** @param {Thread[]} threads One that has changed its name comes once for each name. */
function threadCountText(threads) {
  return countText(new Set(threads.map(({ tid }) => tid)).size, "thread");
}

/** @type {Grouping[]} */
const RECORDING_GROUPINGS = [
  {
    heading: "Processes",
    key: ({ pid }) => `process:${pid}`,
    label(threads) {
      const { name, pid } = threads.find((each) => each.tid === each.pid) ?? threads[0];
      return `${name} (process ${pid}, ${threadCountText(threads)})`;
    },
    isListed: ({ threads }) => threads.length < data.threads.length,
  },
  {
    heading: "Threads of one name",
    key: ({ name }) => `name:${name}`,
    label: (threads) => `${threads[0].name} (${threadCountText(threads)})`,
    isListed: ({ threads }) => threads.length > 1 && threads.length < data.threads.length,
  },
  {
    heading: "Threads",
    key: ({ name, tid }) => `thread:${tid}:${name}`,
    label: ([{ name, pid, tid }]) => `${name} (${pid}/${tid})`,
    isListed: () => true,
  },
];

/**
 * Only the names of threads are the same from run to run.
 * @type {Grouping[]}
 */
const COMPARISON_GROUPINGS = [
  { ...RECORDING_GROUPINGS[1], label: ([{ name }]) => name, isListed: () => true },
];

const GROUPINGS = data.slots === 1 ? COMPARISON_GROUPINGS : RECORDING_GROUPINGS;

/**
 * For each thread, whether a key takes it in; null if the key names none.
 * @param {string} key
 */
function threadsOf(key) {
  if (!key) return null;
  const flags = data.threads.map((thread) => GROUPINGS.some((grouping) => grouping.key(thread) === key));
  return flags.includes(true) ? flags : null;
}

/**
 * The busiest first.
 * @param {Grouping} grouping
 * @param {number[]} busiest All threads.
 * @param {View} view
 * @param {Float64Array} byThread
 */
function groupThreads(grouping, busiest, { picked, measure }, byThread) {
  /** @type {Map<string, ThreadGroup>} */
  const groups = new Map();
  const store = new Float64Array(byThread.length);
  for (const thread of busiest) {
    const key = grouping.key(data.threads[thread]);
    const group = groups.get(key) ?? { key, threads: [], sums: picked.row(store, groups.size), weight: 0 };
    groups.set(key, group);
    group.threads.push(data.threads[thread]);
    group.weight += measure.weight(byThread, thread);
    picked.add(group.sums, 0, byThread, thread);
  }
  return [...groups.values()].sort((a, b) => b.weight - a.weight);
}

/**
 * The options, with the amounts of the whole recording.
 * @param {View} view
 * @param {{whole: Float64Array, byThread: Float64Array}} recording
 */
function threadOptions(view, { whole, byThread }) {
  const { measure, state } = view;
  const busiest = [...data.threads.keys()].sort(
    (a, b) => measure.weight(byThread, b) - measure.weight(byThread, a),
  );
  const lists = GROUPINGS.flatMap((grouping) => {
    const groups = groupThreads(grouping, busiest, view, byThread);
    const listed = groups.filter(grouping.isListed);
    const shown = listed.slice(0, MOST_CHOICES);
    const chosen = groups.find(({ key }) => key === state.thread);
    if (chosen && !shown.includes(chosen)) shown.push(chosen);
    const options = shown.map(
      ({ key, threads, sums }) =>
        new Option(`${grouping.label(threads)}: ${measure.summary(sums, whole)}`, key),
    );
    if (listed.length > shown.length)
      options.push(
        element(
          "option",
          { disabled: true },
          `and ${wholeNumbers.format(listed.length - shown.length)} less busy`,
        ),
      );
    return options.length ? [element("optgroup", { label: grouping.heading }, ...options)] : [];
  });
  return [new Option(data.slots === 1 ? "all" : `all (${threadCountText(data.threads)})`, ""), ...lists];
}
