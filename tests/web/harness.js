// Gives each test a workspace and pages, and fails it on an error in a page or a request to another host.
// All tests share one browser and one server of each kind, and run one at a time.

import assert from "node:assert/strict";
import path from "node:path";
import { after, test } from "node:test";

import { simulate } from "./simulation.js";
import { FIXTURES, INSECURE_HOST, Workspace, launchLean } from "./support.js";

const browser = await launchLean();
const root = new Workspace();
const servers = {};
const sharedWorkspaces = new Map();
after(async () => {
  await browser.close();
  for (const workspace of [...sharedWorkspaces.values(), root]) workspace.close();
});

/** Returns a workspace's address on the shared "python" or "nginx" server. */
export async function served(workspace, server) {
  servers[server] ??= await root[server]();
  return `${servers[server]}/${path.basename(workspace.folder)}`;
}

/** Returns a workspace that outlasts the test. `fill` runs only for the first test that asks for it. */
export function shared(name, fill) {
  if (!sharedWorkspaces.has(name)) {
    const workspace = new Workspace(root.folder);
    fill(workspace);
    sharedWorkspaces.set(name, workspace);
  }
  return sharedWorkspaces.get(name);
}

/** Returns a shared workspace in which a frozen pack has been published as "a b/site". */
export function publishedFixture(name) {
  const pack = `${FIXTURES}/${name}.muto`;
  return shared(name, (workspace) =>
    workspace.run("publish", pack, "-o", "a b/site", "--draft", "--no-video"),
  );
}

function isOwnServer(url) {
  return ["127.0.0.1", INSECURE_HOST].some((host) => url.startsWith(`http://${host}:`));
}

/** A test's pages run in simulated time, unless it asks for one with `isRealTime`. */
export function browserTest(name, body) {
  test(name, { timeout: 300_000 }, async () => {
    const workspace = new Workspace(root.folder);
    const contexts = [];
    const errors = [];
    const newPage = async ({ isRealTime, ...options } = {}) => {
      contexts.push(
        await browser.newContext({ viewport: { width: 640, height: 360 }, ...options }),
      );
      const page = await contexts.at(-1).newPage();
      if (!isRealTime) await page.addInitScript(simulate);
      page.on("pageerror", (error) => errors.push(error.stack));
      page.on(
        "console",
        (line) => /Content Security|WebGL: INVALID/.test(line.text()) && errors.push(line.text()),
      );
      page.on("request", (request) => isOwnServer(request.url()) || errors.push(request.url()));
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
