// Plays a run of a game in layers in both players, and compares their pictures.

import assert from "node:assert/strict";

import { worstSquare } from "./layers.support.js";
import { recordPictures, replayedPicture } from "./pictures.js";
import { screen } from "./simulation.js";
import { log } from "./support.js";

/** For each quality, the side of the squares that are compared, and the bound on their difference in a colour. */
const BOUNDS = {
  best: { side: 2, most: 20 },
  // A video at the pack's own size, whose colour has half the resolution.
  256: { side: 4, most: 32 },
  small: { side: 8, most: 24 },
};

/** Opens a page that records its pictures, and that has in `window.faults` several ways to spoil a scene. */
export async function recordingPage(newPage, options) {
  const page = await newPage(options);
  await recordPictures(page);
  await page.addInitScript(`window.worstSquare = ${worstSquare}`);
  await page.addInitScript(() => {
    const moved = ({ corner, size }, pixels) => ({
      corner: [corner[0] + pixels / 256, corner[1]],
      size,
    });
    const withFigure = (scene, change) => ({
      ...scene,
      hero: { ...scene.hero, figure: { ...scene.hero.figure, ...change } },
    });
    const withSprites = (scene, change) => ({
      ...scene,
      sprites: scene.sprites.map((sprite) => ({ ...sprite, ...change })),
    });
    window.faults = {
      "a misplaced figure": (scene) =>
        withFigure(scene, {
          region: moved(scene.hero.figure.region, scene.quality === "best" ? 1 : 3),
        }),
      "a figure before the post": (scene) => withFigure(scene, { hidingLevels: 0 }),
      "no light": (scene) => ({ ...scene, hero: { ...scene.hero, light: null } }),
      "all sprites behind the hero": (scene) => withSprites(scene, { isBehind: true }),
      "all sprites before the hero": (scene) => withSprites(scene, { isBehind: false }),
      "all sprites before the post": (scene) => withSprites(scene, { hidingLevels: 0 }),
    };
  });
  return page;
}

/** Plays a run in both players, and returns each tick's quality and its difference from `replay`'s picture. */
export async function play(page, address, { workspace, run, screenSize }) {
  const words = ["--controls", `site/${run}.txt`, "--json", "--frames", "out", "--force"];
  const onScreen = screenSize ? ["--screen", screenSize] : [];
  const { states } = JSON.parse(workspace.run("replay", "game.muto", ...words, ...onScreen));
  await page.goto(`${address}/site/?controls=${run}.txt`);
  await screen(page, "ended");
  const shown = (await log(page)).map((row) => [row.state, row.corrupt]);
  assert.deepEqual(
    shown,
    states.map((state) => [state, 0]),
  );
  const measure = async ({ pngs, bounds }) => {
    const { decode, withoutBars } = window.pictureTools;
    window.replayed = (await Promise.all(pngs.map(decode))).map(withoutBars);
    return window.pictures.map(({ pixels, quality }, tick) => ({
      quality,
      size: [pixels.width, pixels.height],
      worst: window.worstSquare(pixels, window.replayed[tick], bounds[quality].side),
    }));
  };
  const pngs = states.map((_, tick) => replayedPicture(workspace, tick));
  const pictures = await page.evaluate(measure, { pngs, bounds: BOUNDS });
  for (const [tick, { quality, worst }] of pictures.entries()) {
    assert.ok(worst < BOUNDS[quality].most, `${run}, ${quality}, tick ${tick}: ${worst}`);
  }
  return pictures;
}

/** Draws the scenes of the last run again with each fault, and returns the faults that the bounds would let pass. */
export function unnoticedFaults(page, quality) {
  const find = ({ quality, side, most }) => {
    const isNoticed = (fault) =>
      window.pictures.some(({ scene }, tick) => {
        if (scene.quality !== quality) return false;
        window.drawAgain(fault(scene));
        return (
          window.worstSquare(window.pictureTools.canvas(), window.replayed[tick], side) >= most
        );
      });
    return Object.keys(window.faults).filter((name) => !isNoticed(window.faults[name]));
  };
  return page.evaluate(find, { quality, ...BOUNDS[quality] });
}
