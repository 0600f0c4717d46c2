// What a player has achieved in each level, and the words for it.

/** @import { Playback } from "./playback.js" */
/** @import { Saves } from "./saves.js" */
/** @import { Bundle } from "./downloads.js" */

/** @typedef {{ name: string, title: string, credits: string | null, key: string, fps: number, index: Bundle }} Listing */

/** @param {number} count */
function seconds(count) {
  return `${count.toFixed(2)} s`;
}

/**
 * @param {Saves} saves
 * @param {Listing} listing
 */
export function describeBest(saves, { name, key, fps }) {
  const [ticks, score] = [saves.get("bestTicks", name, key), saves.get("bestScore", name, key)];
  if (ticks === undefined) return "";
  return `Best ${seconds(ticks / fps)}${score === undefined ? "" : `, score ${score}`}`;
}

/**
 * Saves what a run that has ended achieved, and returns its heading and notes.
 * @param {Saves} saves
 * @param {Listing} listing
 * @param {Playback} playback
 */
export function recordResult(saves, listing, { session, level, row }) {
  const [{ name, key }, { outcome, run, score }, { tallies, endings, fps }] = [
    listing,
    session,
    level.index,
  ];
  // The rules may have overruled the state's outcome, and then its ending too.
  const ending = outcome && outcome === row?.outcome ? row.overlay.ending : undefined;
  const hasScore = tallies.some((tally) => tally.score);
  const [ticks, highest] = [
    saves.get("bestTicks", name, key) ?? Infinity,
    saves.get("bestScore", name, key) ?? -1,
  ];
  const counts = outcome === "win" && !run.wasRewound && !session.script;
  const [isQuickest, isHighest] = [
    counts && run.tick < ticks,
    counts && hasScore && score > highest,
  ];
  if (isQuickest) saves.set("bestTicks", run.tick, name, key);
  if (isHighest) saves.set("bestScore", score, name, key);
  if (outcome === "win") saves.set("won", true, name);
  if (ending) saves.set("ending", true, name, ending);

  const time = seconds(run.tick / fps);
  const scores = tallies
    .flatMap((tally, at) => (tally.score ? `${tally.label} ${run.counts[at]}` : []))
    .join(", ");
  const emptied = tallies.find(
    (tally, at) => tally.label && tally.at_zero === "lose" && run.counts[at] === 0,
  );
  const won = scores ? `${scores} in ${time}` : time;
  const summary = () => {
    if (emptied) return `${emptied.label} ran out after ${time}`;
    if (outcome !== "win") return scores ? `${scores} after ${time}` : `After ${time}`;
    if (isHighest || isQuickest)
      return `${won}, your ${isHighest || !hasScore ? "best" : "quickest"}`;
    if (run.wasRewound) return `${won} with a rewind, which sets no best`;
    return [won, describeBest(saves, listing)].filter(Boolean).join(". ");
  };
  const found = endings.filter((ending) => saves.get("ending", name, ending)).length;
  return {
    heading: ending ?? (outcome === "win" ? "You win" : outcome ? "You lose" : "The end"),
    notes: [summary(), endings.length > 0 && `Endings found: ${found} of ${endings.length}`],
    isWon: outcome === "win",
  };
}
