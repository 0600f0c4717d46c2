// What each menu says, and what its buttons do.

import { describeBest } from "./records.js";

/** @import { App } from "./app.js" */
/** @import { Page } from "./menu.js" */

/**
 * Returns the menu of the current screen, or null if that has none.
 * @param {App} app
 * @returns {Page | null}
 */
export function pageOf(app) {
  const { saves, game, number, playback } = app;
  const isWon = (/** @type {number} */ level) => Boolean(saves.get("won", game.levels[level].name));
  const choice = (/** @type {string} */ label, /** @type {() => void} */ action) => ({
    label,
    action,
  });
  const toggle = (
    /** @type {string} */ label,
    /** @type {"muted" | "hidesSubtitles"} */ setting,
  ) => {
    return choice(`${label}: ${saves.get(setting) ? "off" : "on"}`, () => app.toggle(setting));
  };
  const fullscreen =
    document.fullscreenEnabled &&
    choice(document.fullscreenElement ? "Leave fullscreen" : "Fullscreen", () =>
      app.command("fullscreen"),
    );
  const levels = game.levels.length > 1 && choice("Levels", () => app.go("levels"));
  const home = levels || choice("Menu", () => app.go("title"));
  const unsaved = saves.isBlocked && "This browser does not let the game save.";
  switch (app.screen) {
    case "title":
      return {
        heading: game.title,
        notes: [
          game.levels.length > 1 ? game.levels[number].title : describeBest(saves, game.levels[0]),
        ],
        choices: [
          choice(app.savedRun || number > 0 ? "Continue" : "Play", () => app.play(number, true)),
          Boolean(app.savedRun) && choice("Start again", () => app.play(number, false)),
          levels,
          toggle("Sound", "muted"),
          fullscreen,
        ],
      };
    case "levels":
      return {
        heading: "Levels",
        choices: [
          ...game.levels.map((listing, level) => {
            const isOpen = level === 0 || isWon(level - 1) || isWon(level);
            const note = isOpen
              ? describeBest(saves, listing) || (isWon(level) ? "Won" : "Not won yet")
              : "Locked";
            return {
              label: `${level + 1}. ${listing.title}`,
              note,
              action: isOpen ? () => app.play(level, true) : null,
            };
          }),
          choice("Back", () => app.go("title")),
        ],
      };
    case "paused":
      return {
        heading: "Paused",
        notes: [game.levels[number].title, unsaved],
        choices: [
          choice("Resume", () => app.command("back")),
          choice("Restart", () => app.play(number, false)),
          toggle("Sound", "muted"),
          Boolean(playback?.level.index.hasSubtitles) && toggle("Subtitles", "hidesSubtitles"),
          fullscreen,
          home,
        ],
      };
    case "result": {
      const hasWonAll =
        app.result.isWon && game.levels.length > 1 && [...game.levels.keys()].every(isWon);
      return {
        ...app.result,
        notes: [...app.result.notes, hasWonAll && "Every level is won", unsaved],
        choices: [
          app.result.isWon &&
            number + 1 < game.levels.length &&
            choice("Next", () => app.play(number + 1, false)),
          choice("Retry", () => app.play(number, false)),
          !playback?.session.controlsFile && choice("Rewind", () => app.rewind()),
          home,
        ],
      };
    }
    case "failed":
      return { heading: game.title, notes: [app.failure], choices: [] };
    default:
      return null;
  }
}
