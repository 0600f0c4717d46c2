// A host and a link that go wrong.

import assert from "node:assert/strict";

import {
  browserTest,
  ffmpeg,
  importTable,
  lastShown,
  recordPictures,
  refreshes,
} from "./harness.js";
import { log, screen, throttle } from "./support.js";

/** A film of noise, which takes about 10 Mbit/s in its best tier. */
function publishFilm(workspace, ticks) {
  ffmpeg(
    workspace,
    `-f lavfi -i testsrc2=s=320x180:r=30 -vf noise=alls=30:allf=t -frames:v ${ticks} -q:v 2 %d.jpg`,
  );
  const rows = Array.from({ length: ticks }, (_, at) => [
    at,
    `${at + 1}.jpg`,
    ...(at + 1 < ticks ? [at + 1, ""] : ["", "win"]),
  ]);
  importTable(workspace, "film", [["state", "frame", "on_none", "outcome"], ...rows]);
  workspace.run("publish", "film.muto", "-o", "site");
  workspace.write("site/run.txt", `none ${ticks}`);
}

async function assertWhole(page, ticks) {
  await screen(page, "ended");
  const shown = (await log(page)).map((row) => [row.state, row.corrupt]);
  assert.deepEqual(
    shown,
    Array.from({ length: ticks }, (_, at) => [String(at), 0]),
  );
}

const FAULTS = {
  "connection was lost": (_, response) => response.destroy(),
  "error 503": (_, response) => response.writeHead(503).end(),
  "missing from the server": (_, response) => response.writeHead(404).end(),
  "arrived damaged": (body, response) => response.end(body.subarray(0, body.length >> 1)),
  "A part of the game arrived damaged": (body, response) =>
    response.end(body.with(body.length >> 1, body[body.length >> 1] ^ 4)),
};

browserTest(
  "each fault is explained, and play begins once it has passed",
  async (workspace, newPage) => {
    publishFilm(workspace, 10);
    for (const [message, fault] of Object.entries(FAULTS)) {
      let [isFaulty, bundles] = [true, 0];
      // The level's index comes first, and is let through in every other case.
      const spared = message.length % 2;
      const address = await workspace.faulty(
        (name, body, response) =>
          isFaulty && name.endsWith(".bin") && bundles++ >= spared && fault(body, response),
      );
      const page = await newPage();
      await page.goto(`${address}/site/?controls=run.txt`);
      await page.getByRole("alert").getByText(message).waitFor();
      assert.equal(await page.isVisible("#reload"), message.includes("missing"));
      assert.deepEqual(await log(page), []);
      isFaulty = false;
      await assertWhole(page, 10);
      await page.close();
    }
  },
);

browserTest(
  "the player's own scripts are fetched again if they fail once",
  async (workspace, newPage) => {
    publishFilm(workspace, 5);
    const failed = new Set();
    const address = await workspace.faulty(
      (name, _, response) =>
        /(qoa\.js|hud\.js|\.css)$/.test(name) &&
        !failed.has(name) &&
        failed.add(name) &&
        response.writeHead(503).end(),
    );
    const page = await newPage();
    await page.goto(`${address}/site/?controls=run.txt`);
    await assertWhole(page, 5);
    assert.equal(failed.size, 3);
  },
);

browserTest(
  "in an outage the clock waits with the picture, and no state is skipped after it",
  async (workspace, newPage) => {
    // It is longer than the player fetches ahead.
    publishFilm(workspace, 900);
    const page = await newPage();
    await page.goto(`${await workspace.python()}/site/`);
    await page.getByRole("button", { name: "Play" }).click();
    await screen(page, "ready");
    await page.context().setOffline(true);
    await page.keyboard.press("x");
    await page.waitForSelector("#spinner:visible", { timeout: 90_000 });
    await page.getByRole("alert").getByText("connection was lost").waitFor();
    const { length } = await log(page);
    await refreshes(page, 20);
    assert.equal((await log(page)).length, length);
    await page.context().setOffline(false);
    await page.waitForFunction((length) => window.mutoscopeLog.length > length + 30, length);
    assert.ok((await log(page)).every((row, at) => row.state === String(at)));
    assert.equal(await page.textContent("#trouble"), "");
  },
);

browserTest(
  "a slow link falls to the smaller tier, and climbs back when it is quick again",
  async (workspace, newPage) => {
    publishFilm(workspace, 300);
    const page = await newPage();
    await recordPictures(page);
    await throttle(page, 3, 50);
    await page.goto(`${await workspace.nginx()}/site/?controls=run.txt`);
    await page.waitForFunction(() => window.pictures.length > 45, null, { timeout: 90_000 });
    assert.equal(await page.evaluate("pictures[45].quality"), "small");
    await throttle(page, 1000, 0);
    await lastShown(page, { state: "299" });
    assert.equal(await page.evaluate("pictures[299].quality"), "best");
    await assertWhole(page, 300);
  },
);
