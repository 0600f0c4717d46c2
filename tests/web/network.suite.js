// A host and a link that go wrong.

import assert from "node:assert/strict";
import fs from "node:fs";

import { browserTest, ffmpeg, importTable, served, shared } from "./harness.js";
import { recordPictures } from "./pictures.js";
import { advance, appears, lastShown, screen, until } from "./simulation.js";
import { log } from "./support.js";

const SHORT = 10;
/** This film is longer than the player fetches ahead. */
const LONG = 360;

function film(ticks) {
  return shared(`film of ${ticks}`, (workspace) => publishFilm(workspace, ticks));
}

/** Publishes a film of noise, which takes about 10 Mbit/s in its best tier. Its very last step has a choice. */
function publishFilm(workspace, ticks) {
  ffmpeg(
    workspace,
    `-f lavfi -i testsrc2=s=320x180:r=30 -vf noise=alls=30:allf=t -frames:v ${ticks} -q:v 2 %d.jpg`,
  );
  const rows = Array.from({ length: ticks }, (_, at) => [
    at,
    `${at + 1}.jpg`,
    ...(at + 1 < ticks ? [at + 1, at + 2 < ticks ? at + 1 : "lost", ""] : ["", "", "win"]),
  ]);
  importTable(workspace, "film", [
    ["state", "frame", "on_none", "on_go", "outcome"],
    ...rows,
    ["lost", "1.jpg", "", "", "lose"],
  ]);
  workspace.run("publish", "film.muto", "-o", "site", "--no-video");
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

const GONE = "missing from the server";
/** With `sparesIndex`, the first file to be asked for, which is the level's index, is let through. */
const FAULTS = [
  {
    message: "connection was lost",
    sparesIndex: true,
    answer: (_, response) => response.destroy(),
  },
  { message: "error 503", sparesIndex: true, answer: status(503) },
  { message: GONE, sparesIndex: true, answer: status(404) },
  { message: GONE, answer: status(403) },
  { message: GONE, answer: (_, response) => sendPage(response) },
  {
    message: "arrived damaged",
    sparesIndex: true,
    answer: (body, response) => response.end(body.subarray(0, body.length >> 1)),
  },
  {
    message: "A part of the game arrived damaged",
    answer: (body, response) =>
      response.end(body.with(body.length >> 1, body[body.length >> 1] ^ 4)),
  },
];

/** @param {number} code */
function status(code) {
  return (_, response) => response.writeHead(code).end();
}

/** @param {import("node:http").ServerResponse} response */
function sendPage(response) {
  return response
    .setHeader("Content-Type", "text/html")
    .end("<!doctype html><title>A game</title>");
}

browserTest("each fault is explained, and play begins once it has passed", async (_, newPage) => {
  const workspace = film(SHORT);
  const page = await newPage();
  for (const { message, sparesIndex = false, answer } of FAULTS) {
    let isFaulty = true;
    let bundles = 0;
    const address = await workspace.faulty(
      (name, body, response) =>
        isFaulty &&
        name.endsWith(".bin") &&
        bundles++ >= Number(sparesIndex) &&
        answer(body, response),
    );
    await page.goto(`${address}/site/?controls=run.txt`);
    await appears(page, page.getByRole("alert").getByText(message));
    assert.equal(await page.isVisible("#reload"), message === GONE);
    assert.deepEqual(await log(page), []);
    isFaulty = false;
    await assertWhole(page, SHORT);
  }
});

browserTest("a server that stops sending is named within 3 s", async (_, newPage) => {
  const page = await newPage();
  await page.addInitScript(() => (window.simulation.latencyMs = 8000));
  await page.goto(`${await served(film(SHORT), "python")}/site/?controls=run.txt`);
  await screen(page, "loading");
  await advance(page, 1000);
  assert.ok(await page.getByRole("status").getByText("Loading the level").isVisible());
  await advance(page, 2000);
  assert.ok(await page.getByRole("alert").getByText("has stopped sending").isVisible());
  await page.evaluate(() => (window.simulation.latencyMs = 0));
  await assertWhole(page, SHORT);
});

browserTest("the player's own scripts are fetched again if they fail once", async (_, newPage) => {
  const workspace = film(SHORT);
  const failed = new Set();
  const address = await workspace.faulty(
    (name, _, response) =>
      /(app\.js|worker\.js|\.css)$/.test(name) &&
      !failed.has(name) &&
      failed.add(name) &&
      response.writeHead(503).end(),
  );
  const page = await newPage();
  await page.goto(`${address}/site/?controls=run.txt`);
  await assertWhole(page, SHORT);
  assert.equal(failed.size, 3);
});

/** Runs in the page, and makes its timers 30 times as quick, so that a loop of reloads would soon show. */
function hurryTimers() {
  for (const name of ["setTimeout", "setInterval"]) {
    const real = window[name].bind(window);
    window[name] = (step, ms, ...rest) => real(step, ms / 30, ...rest);
  }
}

browserTest("a page that cannot start says why, and reloads once at most", async (_, newPage) => {
  const workspace = film(SHORT);
  workspace.write("sandbox.html", '<iframe sandbox="allow-scripts" src="site/"></iframe>');
  const retype = (_, response) => void response.setHeader("Content-Type", "text/plain");
  const garble = (_, response) => response.end("not a script");
  for (const {
    path = "site/",
    files = /app\.js$/,
    answer,
    message,
    loads,
    offersReload = false,
  } of [
    { files: /\.js$/, answer: retype, message: "*.js the type text/plain", loads: 1 },
    { files: /\.css$/, answer: retype, message: "*.css the type text/plain", loads: 1 },
    { path: "sandbox.html", message: "allow-same-origin", loads: 1 },
    { answer: status(503), message: "error 503", loads: 1 },
    { answer: status(403), message: GONE, loads: 2, offersReload: true },
    { answer: garble, message: "did not load. (SyntaxError", loads: 2, offersReload: true },
  ]) {
    let pages = 0;
    const address = await workspace.faulty((name, body, response) => {
      pages += Number(name === "site/index.html");
      return files.test(name) && answer?.(body, response);
    });
    const page = await newPage({ isRealTime: true });
    await page.addInitScript(hurryTimers);
    await page.goto(`${address}/${path}`, { waitUntil: "commit" });
    const frame = path === "site/" ? page : page.frameLocator("iframe");
    await frame.getByRole("alert").getByText(message).waitFor();
    await page.waitForTimeout(300);
    assert.equal(await frame.locator("#reload").isVisible(), offersReload, message);
    assert.equal(pages, loads, message);
    await page.close();
  }
});

browserTest(
  "a host that sends only Last-Modified gives its newer game",
  async (workspace, newPage) => {
    const address = await served(workspace, "python");
    const page = await newPage({ isRealTime: true });
    workspace.write("away.html", "");
    for (const [year, title] of ["First", "Second"].entries()) {
      workspace.write(
        "game.toml",
        `title = "${title}"\nlevels = ["${film(SHORT).path("film.muto")}"]`,
      );
      fs.rmSync(workspace.path("site"), { recursive: true, force: true });
      workspace.run("publish", "game.toml", "-o", "site");
      const modified = new Date(2020 + year, 0);
      fs.utimesSync(workspace.path("site/index.html"), modified, modified);
      const response = await page.goto(`${address}/site/`, { waitUntil: "commit" });
      assert.match(response.headers()["last-modified"], /20(19|20)/, "the cache gives the first");
      await page.getByRole("heading", { name: title }).waitFor();
      await page.getByRole("button", { name: "Play" }).waitFor();
      await page.goto(`${address}/away.html`);
    }
  },
);

/** Opens the long film, and starts a run. */
async function startLong(page) {
  await page.goto(`${await served(film(LONG), "python")}/site/`);
  await page.getByRole("button", { name: "Play" }).click();
  await screen(page, "ready");
  await page.keyboard.press("x");
}

browserTest(
  "in an outage the clock waits with the picture, and goes on by the countdown with no state skipped",
  async (_, newPage) => {
    const page = await newPage();
    await startLong(page);
    await page.context().setOffline(true);
    await appears(page, page.locator("#spinner"));
    await appears(page, page.getByRole("alert").getByText("You are offline"));
    const { length } = await log(page);
    await advance(page, 1000);
    assert.equal((await log(page)).length, length);
    await page.context().setOffline(false);
    await screen(page, "countdown");
    await until(page, (length) => window.mutoscopeLog.length > length + 30, length);
    assert.ok((await log(page)).every((row, at) => row.state === String(at)));
    assert.equal(await page.textContent("#trouble"), "");
  },
);

browserTest("Restart is at once, on a slow link and offline", async (_, newPage) => {
  const page = await newPage();
  await page.addInitScript(() => Object.assign(window.simulation, { megabits: 3, latencyMs: 50 }));
  await startLong(page);
  for (const isOffline of [false, true]) {
    await lastShown(page, { state: "20" });
    await page.context().setOffline(isOffline);
    await page.keyboard.press("r");
    await advance(page, 200);
    assert.equal(await page.getAttribute("body", "data-screen"), "ready");
    await page.keyboard.press("x");
    await lastShown(page, { state: "0" });
  }
});

browserTest(
  "a slow link falls to the smaller tier, and climbs back when it is quick again",
  async (_, newPage) => {
    const workspace = film(LONG);
    workspace.write("site/half.txt", "none 299");
    const page = await newPage();
    await recordPictures(page, { keepsPixels: false });
    await page.addInitScript(() =>
      Object.assign(window.simulation, { megabits: 3, latencyMs: 50 }),
    );
    await page.goto(`${await served(workspace, "nginx")}/site/?controls=half.txt`);
    await until(page, () => window.pictures.length > 45);
    assert.equal(await page.evaluate("pictures[45].quality"), "small");
    await page.evaluate(() => Object.assign(window.simulation, { megabits: 1000, latencyMs: 0 }));
    await lastShown(page, { state: "299" });
    assert.equal(await page.evaluate("pictures[299].quality"), "best");
    await assertWhole(page, 300);
  },
);
