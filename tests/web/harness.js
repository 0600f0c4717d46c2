// Gives each test a workspace and pages, and fails it on an error in a page or a request to another host.

import assert from "node:assert/strict";
import { after, test } from "node:test";

import { Workspace, launch } from "./support.js";

const browser = await launch();
after(() => browser.close());

export function browserTest(name, body) {
  test(name, { timeout: 300_000 }, async () => {
    const [workspace, contexts, errors] = [new Workspace(), [], []];
    const newPage = async (options) => {
      contexts.push(
        await browser.newContext({ viewport: { width: 640, height: 360 }, ...options }),
      );
      const page = await contexts.at(-1).newPage();
      page.on("pageerror", (error) => errors.push(error.stack));
      page.on(
        "console",
        (line) => /Content Security|WebGL: INVALID/.test(line.text()) && errors.push(line.text()),
      );
      page.on(
        "request",
        (request) => /^http:\/\/127\.0\.0\.1:/.test(request.url()) || errors.push(request.url()),
      );
      return page;
    };
    try {
      await body(workspace, newPage);
      assert.deepEqual(errors, []);
    } finally {
      await Promise.all(contexts.map((context) => context.close()));
      workspace.close();
    }
  });
}

export function ffmpeg(workspace, words) {
  workspace.tool("ffmpeg", "-v", "error", "-y", ...words.split(" "));
}

/** Imports rows of cells as NAME.muto. */
export function importTable(workspace, name, rows, fps = 30) {
  workspace.write("table.csv", rows.map((row) => row.join(",")).join("\n"));
  workspace.run("import", "table.csv", "-o", `${name}.muto`, "--fps", String(fps), "--force");
}

export function tallies(page) {
  return page.$$eval("[data-tally]", (items) =>
    Object.fromEntries(items.map(({ dataset }) => [dataset.tally, Number(dataset.count)])),
  );
}

/** Waits until the last state shown has these columns. */
export function lastShown(page, columns) {
  return page.waitForFunction(
    (columns) =>
      Object.entries(columns).every(([key, value]) => window.mutoscopeLog.at(-1)?.[key] === value),
    columns,
  );
}

export function refreshes(page, count) {
  return page.evaluate(async (count) => {
    while (count-- > 0) await new Promise(requestAnimationFrame);
  }, count);
}

/** The mean difference between two PNG files, which are given in base 64. */
export function difference(page, ...files) {
  return page.evaluate(async (files) => {
    const [one, other] = await Promise.all(
      files.map(async (file) => {
        const bitmap = await createImageBitmap(
          new Blob([Uint8Array.from(atob(file), (c) => c.charCodeAt(0))]),
        );
        const context = new OffscreenCanvas(bitmap.width, bitmap.height).getContext("2d", {
          willReadFrequently: true,
        });
        context.drawImage(bitmap, 0, 0);
        return context.getImageData(0, 0, bitmap.width, bitmap.height).data;
      }),
    );
    if (one.length !== other.length) return Infinity;
    return (
      one.reduce((sum, value, at) => sum + Math.abs(value - other[at]), 0) / (0.75 * one.length)
    );
  }, files);
}

/** Keeps the canvas as each state is shown, in `window.pictures`. */
export function recordPictures(page) {
  return page.addInitScript(() => {
    window.pictures = [];
    addEventListener("DOMContentLoaded", () => {
      window.mutoscopeLog.push = function (row) {
        const canvas = document.querySelector("canvas");
        window.pictures.push({
          png: canvas.toDataURL().split(",")[1],
          quality: canvas.dataset.quality,
        });
        return Array.prototype.push.call(this, row);
      };
    });
  });
}
