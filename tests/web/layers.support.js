// A game in layers, with sprites at several depths, and a measure of how far a picture is from `replay`'s.

import path from "node:path";

/** @import { Workspace } from "./support.js" */

export const SIZE = { width: 256, height: 144 };
/** A run that jumps while it steers behind the post, and one that goes the other way. */
export const RUNS = { right: "right 3\njump 1\nright 2\nnone 4", left: "left 6\njump 1\nnone 3" };

export const GAME = [
  "python3",
  path.resolve(import.meta.dirname, "../cli/render/layers/hero.py"),
  "dusk",
  "deep",
];

/**
 * The hero's depth is 5 in the middle, more on the left and less on the right. The post is at 0.625, with depth 3.
 * Each row is a sprite's colour, x, y and depth.
 */
const SPRITES = [
  ["white", 0.48, 0.6, 5.2],
  ["yellow", 0.63, 0.72, 8],
  ["cyan", 0.6, 0.45, 3.5],
  ["magenta", 0.64, 0.2],
];

/**
 * Makes the pack "game.muto".
 * @param {Workspace} workspace
 */
export function makeLayeredPack(workspace) {
  const tabulate =
    "tabulate -o game.muto -j 1 --algorithm lattice --budget 3000 --frame-budget 100";
  workspace.run(...tabulate.split(" "), "--", ...GAME);
  render(workspace, "");
  workspace.write("rules.toml", spriteRules(workspace));
  workspace.run("rules", "game.muto", "rules.toml");
}

/**
 * Writes the sprites' images, and returns the text of their pickups.
 * @param {Workspace} workspace
 */
export function spriteRules(workspace) {
  const pickups = SPRITES.map(([colour, x, y, ...depth]) => {
    const source = `color=${colour}@0.9:s=20x20,format=rgba,pad=24:24:2:2:${colour}@0`;
    workspace.tool("ffmpeg", "-f", "lavfi", "-i", source, "-frames:v", "1", `${colour}.png`);
    const keys = JSON.stringify([0, 10].map((tick) => [tick, x + tick / 900, y, 1 / 6, ...depth]));
    return `[[pickups]]\nwhere = { y = 10 }\nsprite = "${colour}.png"\npath = { by = "y", keys = ${keys} }\n`;
  });
  return pickups.join("");
}

/**
 * Renders frames of "game.muto".
 * @param {Workspace} workspace
 * @param {string} options
 * @param {...string} gameWords
 */
export function render(workspace, options, ...gameWords) {
  const words = `render game.muto --tier main --size ${SIZE.width}x${SIZE.height} ${options}`;
  workspace.run(...words.trim().split(" "), "--", ...GAME, ...gameWords);
}

/**
 * Returns the largest difference in a colour between two pictures, each averaged over squares of `side` pixels.
 * It also runs in a page.
 * @param {{ data: ArrayLike<number>, width: number, height: number }} one With four bytes for each pixel
 * @param {{ data: ArrayLike<number>, width: number, height: number }} other
 * @param {number} side
 */
export function worstSquare(one, other, side) {
  const { width, height } = one;
  if (width !== other.width || height !== other.height) return 255;
  const across = Math.ceil(width / side);
  const sums = new Float64Array(3 * across * Math.ceil(height / side));
  for (let pixel = 0; pixel < width * height; pixel++) {
    const square = Math.floor(pixel / width / side) * across + Math.floor((pixel % width) / side);
    for (let colour = 0; colour < 3; colour++) {
      sums[3 * square + colour] += one.data[4 * pixel + colour] - other.data[4 * pixel + colour];
    }
  }
  return sums.reduce((worst, sum) => Math.max(worst, Math.abs(sum)), 0) / side ** 2;
}
