// Records what the canvas shows, and measures it. The pixels stay in the page, where the measuring is done.

import fs from "node:fs";

import { watchQuality } from "./support.js";

/** Keeps the canvas's quality and the stage's words as each state is shown, and its pixels if wanted, in `window.pictures`. */
export async function recordPictures(page, { keepsPixels = true } = {}) {
  await page.addInitScript(watchQuality);
  await page.addInitScript(installTools, keepsPixels);
}

/** Returns in base 64 the picture of a tick that `replay` has written to the folder "out". */
export function replayedPicture(workspace, tick) {
  return fs.readFileSync(workspace.path(`out/${String(tick).padStart(6, "0")}.png`), "base64");
}

function installTools(keepsPixels) {
  const TILE = 8;

  function pixelsOf(source) {
    const canvas = new OffscreenCanvas(source.width, source.height);
    const context = canvas.getContext("2d", { willReadFrequently: true });
    context.drawImage(source, 0, 0);
    return context.getImageData(0, 0, source.width, source.height);
  }

  /** Sums each pixel's difference from the most alike of the other picture's pixels within `reach` of it. */
  function sumOfGaps({ data, width, height }, other, { left, top, right, bottom }, reach) {
    let sum = 0;
    for (let y = top; y < bottom; y++) {
      for (let x = left; x < right; x++) {
        let least = Infinity;
        for (let v = Math.max(0, y - reach); v <= Math.min(height - 1, y + reach); v++) {
          for (let u = Math.max(0, x - reach); u <= Math.min(width - 1, x + reach); u++) {
            let gap = 0;
            for (let channel = 0; channel < 3; channel++) {
              gap += Math.abs(
                data[4 * (y * width + x) + channel] - other.data[4 * (v * width + u) + channel],
              );
            }
            least = Math.min(least, gap);
          }
        }
        sum += least;
      }
    }
    return sum;
  }

  /** Lists a card's text, and then each prompt's words and status. */
  function wordsOnStage() {
    const prompts = [...document.querySelectorAll("#prompts button")].map(
      (button) => `${button.querySelector("bdi").textContent}: ${button.dataset.status}`,
    );
    return [document.getElementById("card").textContent, ...prompts].filter(Boolean);
  }

  window.pictures = [];
  window.pictureTools = {
    canvas: () => pixelsOf(document.querySelector("canvas")),

    /** Decodes a PNG file that is given in base 64. */
    async decode(png) {
      const bytes = Uint8Array.from(atob(png), (letter) => letter.charCodeAt(0));
      return pixelsOf(await createImageBitmap(new Blob([bytes])));
    },

    /** Cuts off the black rows above and below a picture. */
    withoutBars({ data, width }) {
      const rowOf = (at) => Math.floor(at / 4 / width);
      const isLit = (value, at) => value > 0 && at % 4 < 3;
      const rows = [rowOf(data.findIndex(isLit)), rowOf(data.findLastIndex(isLit)) + 1];
      return new ImageData(data.slice(...rows.map((row) => 4 * width * row)), width);
    },

    /**
     * Returns the mean difference in a colour channel, over the picture and in its worst tile. Only the rows
     * between two shares of the height count. In a tile, a pixel may match one beside it, since the two players round
     * a sprite's edge differently where it runs through the centres of pixels.
     */
    difference(one, other, { from = 0, to = 1 } = {}) {
      const { width, height } = one;
      if (width !== other.width || height !== other.height) return { mean: 255, worstTile: 255 };
      const firstRow = Math.ceil(from * height);
      const endRow = Math.floor(to * height);
      let total = 0;
      let worstTile = 0;
      for (let top = firstRow; top < endRow; top += TILE) {
        for (let left = 0; left < width; left += TILE) {
          const tile = {
            left,
            top,
            right: Math.min(width, left + TILE),
            bottom: Math.min(endRow, top + TILE),
          };
          const count = 3 * (tile.right - left) * (tile.bottom - top);
          const exact = sumOfGaps(one, other, tile, 0);
          total += exact;
          if (exact / count <= worstTile) continue;
          const near = Math.max(sumOfGaps(one, other, tile, 1), sumOfGaps(other, one, tile, 1));
          worstTile = Math.max(worstTile, near / count);
        }
      }
      return { mean: total / (3 * width * (endRow - firstRow)), worstTile };
    },

    /** Returns the middle of what is bright, in pixels from the left. */
    brightMiddle({ data, width }) {
      let moment = 0;
      let weight = 0;
      for (let at = 0; at < data.length; at += 4) {
        const brightness = Math.max(0, data[at] - 170);
        moment += brightness * ((at / 4) % width);
        weight += brightness;
      }
      return moment / weight;
    },
  };
  addEventListener("DOMContentLoaded", () => {
    if (!window.mutoscopeLog) return;
    window.mutoscopeLog.push = function (row) {
      const pixels = keepsPixels && window.pictureTools.canvas();
      const picture = { pixels, quality: window.drawnQuality, scene: window.drawnScene };
      window.pictures.push(picture);
      // The stage is brought up to date later in the same refresh.
      queueMicrotask(() => (picture.words = wordsOnStage()));
      return Array.prototype.push.call(this, row);
    };
  });
}
