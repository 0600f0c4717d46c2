// What only a real page can show of the screens: fingers, the layout, two tabs, and a game in another language.

import assert from "node:assert/strict";

import { ENGLISH } from "./english.js";
import { browserTest, ffmpeg, importTable, served, shared, tallies } from "./harness.js";
import { choose, openGame, win } from "./screens.support.js";
import { advance, appears, lastShown, screen, simulate, until } from "./simulation.js";
import { PHONE, log } from "./support.js";

const GOAL = "ZBIERZ MONETĘ";

/** Publishes a film and a level in which right costs the only life, with each phrase replaced by "ż". */
function publishTranslated(workspace) {
  ffmpeg(workspace, "-f lavfi -i testsrc2=s=64x36 -frames:v 1 a.jpg");
  const ticks = Array.from({ length: 30 }, (_, at) => ["a.jpg", at, at + 1, ""]);
  const film = [["frame", "state", "on_none", "outcome"], ...ticks, ["a.jpg", 30, "", "win"]];
  importTable(workspace, "FILM", film);
  importTable(workspace, "DROGA", [
    ["frame", "state", "on_none", "on_left", "on_right", "outcome", "x"],
    ["a.jpg", "wait", "wait", "won", "hurt", "", 0],
    ["a.jpg", "hurt", "wait", "wait", "wait", "", 1],
    ["a.jpg", "won", "", "", "", "win", -1],
  ]);
  const life = '[tallies.life]\nlabel = "ŻYCIE"\nstart = 1\nat_zero = "lose"';
  const pickup = "[[pickups]]\nwhere = { x = [1, 1] }\nadd = { life = -1 }";
  workspace.write("rules.toml", `${life}\n${pickup}`);
  workspace.run("rules", "DROGA.muto", "rules.toml");
  const manifest = workspace.tool("cat", "DROGA.muto/manifest.toml");
  const labels = '[labels]\nleft = "LEWO"\nright = "PRAWO"';
  workspace.write(
    "DROGA.muto/manifest.toml",
    `goal = "${GOAL}"\ncredits = "ANNA"\n${manifest}\n${labels}`,
  );
  const words = Object.entries(ENGLISH).map(
    ([key, text]) => `${key} = "ż ${text.match(/\{\w+\}/g)?.join(" ") ?? key.toUpperCase()}"`,
  );
  workspace.write("pl.toml", words.join("\n"));
  const front = 'title = "GRA"\nlanguage = "pl"\nwords = "pl.toml"\ncover = "a.jpg"';
  workspace.write("game.toml", `${front}\nlevels = ["FILM.muto", "DROGA.muto"]`);
  workspace.run("publish", "game.toml", "-o", "site");
}

async function openTranslated(page) {
  await page.goto(`${await served(shared("translated", publishTranslated), "nginx")}/site/`);
  await until(page, () => document.querySelector("#choices button"));
}

function focused(page) {
  return page.evaluate(() => document.activeElement.firstChild.textContent);
}

function shownScreen(page) {
  return page.evaluate(() => document.body.dataset.screen);
}

async function middleOf(locator) {
  const { x, y, width, height } = await locator.boundingBox();
  return { x: x + width / 2, y: y + height / 2 };
}

browserTest(
  "a translated game has no English, from its film to its credits",
  async (_, newPage) => {
    const page = await newPage();
    const assertTranslated = async () => {
      const texts = await page.evaluate(() => [
        document.body.textContent,
        ...[...document.querySelectorAll("*")].flatMap((element) =>
          ["aria-label", "placeholder", "title", "alt"].map((name) => element.getAttribute(name)),
        ),
      ]);
      // A key's own name is what is printed on the keyboard.
      assert.doesNotMatch(texts.join().replace(/Left|Right/g, ""), /[a-z]/);
    };
    const step = (name, next) => choose(page, name, next).then(assertTranslated);
    await openTranslated(page);
    assert.equal(await page.getAttribute("html", "lang"), "pl");
    await step("ż PLAY", "playing");
    await page.keyboard.down("Enter");
    await screen(page, "ready");
    await page.keyboard.up("Enter");
    await assertTranslated();
    assert.ok((await log(page)).length < 30);
    assert.ok(await page.getByText(GOAL).isVisible());
    await page.keyboard.press("Escape");
    await step("ż RESUME", "ready");
    await page.keyboard.press("ArrowLeft");
    await screen(page, "result");
    await assertTranslated();
    await step("ż NEXT", "ending");
    assert.ok(await page.getByText("ANNA").isVisible());
    await step("ż MENU", "title");
    await step("ż CARRY", "carry");

    const code = await page.textContent("code");
    await page.evaluate(() => localStorage.clear());
    await page.reload();
    await step("ż CARRY", "carry");
    for (const [text, answer] of [
      ["wasd", "ż CODE_INVALID"],
      [code.toLowerCase(), "ż CODE_ADDED"],
    ]) {
      await page.getByRole("textbox").clear();
      await page.keyboard.type(`${text}\n`);
      assert.equal(await page.textContent("output"), answer);
    }
    await step("ż BACK", "title");
    assert.equal(await focused(page), "ż PLAY_AGAIN");
  },
);

browserTest(
  "running out of life is a loss, and a late steer chooses nothing",
  async (_, newPage) => {
    const page = await newPage(PHONE);
    await openTranslated(page);
    await page.evaluate(async () => {
      const boot = document.querySelector("script[src$='boot.js']").src;
      const { Mixer } = (await import(new URL("app.js", boot).href)).modules["mixer.js"];
      window.losses = 0;
      Mixer.prototype.playLoss = () => window.losses++;
    });
    // The film plays on into the level.
    await choose(page, "ż PLAY", "ready");
    await page.touchscreen.tap(330, 700);
    await screen(page, "result");
    await advance(page, 500);
    const menu = await middleOf(page.getByRole("button", { name: "ż MENU" }));
    await page.touchscreen.tap(menu.x, menu.y);
    for (const key of ["ArrowRight", "Space"]) await page.keyboard.press(key);
    await advance(page, 500);
    assert.deepEqual([await shownScreen(page), await focused(page)], ["result", "ż RETRY"]);
    assert.ok(await page.locator("[data-tally=life]").isVisible());
    assert.equal(await page.evaluate("losses"), 1);
    await page.waitForFunction(
      () => getComputedStyle(document.getElementById("shade")).backgroundColor.includes("24, 4, 8"),
      null,
      { polling: 20 },
    );
    await page.context().setOffline(true);
    await page.keyboard.press("Enter");
    await advance(page, 100);
    assert.equal(await shownScreen(page), "ready");
  },
);

browserTest(
  "on a phone, menus take no pinch or double tap, and turning pauses",
  async (_, newPage) => {
    const page = await newPage(PHONE);
    await page.addInitScript(() => (window.simulation.latencyMs = 500));
    await openGame(page);
    const session = await page.context().newCDPSession(page);
    const touch = (type, ...touchPoints) =>
      session.send("Input.dispatchTouchEvent", { type, touchPoints });
    const fingers = (gap) => [-gap, gap].map((x, id) => ({ x: 195 + x, y: 300, id }));
    await touch("touchStart", ...fingers(20));
    for (const gap of [50, 90, 140]) await touch("touchMove", ...fingers(gap));
    await touch("touchEnd");
    assert.equal(await page.evaluate("visualViewport.scale"), 1);

    await page.getByRole("button", { name: "Play" }).tap();
    await advance(page, 400);
    assert.ok(await page.locator("#cover").isVisible());
    assert.equal(await page.textContent("#awaited"), ENGLISH.loading_level);
    await touch("touchStart", { x: 40, y: 300 });
    await lastShown(page, { state: "coin", control: "left" });

    // The finger that stays down is now on the other half, where it would win.
    await page.evaluate(() => {
      const upright = matchMedia("(orientation: portrait)");
      window.turned = new Promise((resolve) => (upright.onchange = () => resolve()));
    });
    await page.setViewportSize({ width: 844, height: 390 });
    await page.evaluate("turned");
    await screen(page, "paused");
    await choose(page, "Resume", "countdown");
    await touch("touchMove", { x: 800, y: 300 });
    await lastShown(page, { state: "coin", control: "none" });
    await touch("touchEnd");
    await page.evaluate(() => document.dispatchEvent(new Event("fullscreenchange")));
    assert.equal(await shownScreen(page), "paused");

    const restart = await middleOf(page.getByRole("button", { name: "Restart" }));
    for (const next of ["ready", "ready"]) {
      await page.touchscreen.tap(restart.x, restart.y);
      await advance(page, 150);
      assert.equal(await shownScreen(page), next);
    }
    await advance(page, 300);
    await page.touchscreen.tap(restart.x, restart.y);
    assert.equal(await shownScreen(page), "playing");
  },
);

browserTest(
  "a long list opens on the current level, and an error covers no menu",
  async (_, newPage) => {
    const page = await newPage({ viewport: { width: 568, height: 280 } });
    // The listing is made to repeat the first level, and the files of the last are missing.
    await page.addInitScript(() =>
      addEventListener("DOMContentLoaded", () => {
        const game = JSON.parse(document.body.dataset.game);
        const [first] = game.levels;
        game.levels = Array.from({ length: 40 }, (_, at) => ({ ...first, ids: [`${at}`] }));
        game.levels[30].index = { ...first.index, name: "gone.bin" };
        for (let at = 0; at < 30; at++) {
          const key = ["mutoscope", 1, game.title, "won", `${at}.muto`];
          Object.assign(game.levels[at], { name: key[4], formerNames: [key[4]] });
          localStorage.setItem(JSON.stringify(key), "true");
        }
        document.body.dataset.game = JSON.stringify(game);
      }),
    );
    await openGame(page);
    await appears(page, page.locator("#reload"));
    await choose(page, "Levels", "levels");
    const isInSight = () => {
      const { x, y, width, height } = document.activeElement.getBoundingClientRect();
      const corners = [y + 4, y + height - 4].map((y) =>
        document.elementFromPoint(x + width / 2, y),
      );
      return corners.every((corner) => document.activeElement.contains(corner));
    };
    // There are three levels to a row.
    for (const [key, label] of [
      ["Shift", "31. one"],
      ["w", "28. one"],
      ["ArrowRight", "29. one"],
      ["ArrowUp", "26. one"],
      ["a", "25. one"],
      ["s", "28. one"],
      ["s", "31. one"],
      ["s", "Back"],
      ["ArrowDown", "Reload"],
    ]) {
      await page.keyboard.press(key);
      assert.deepEqual([await focused(page), await page.evaluate(isInSight)], [label, true]);
    }
    const [menu, trouble] = await Promise.all(
      ["#menu", "#trouble"].map((part) => page.locator(part).boundingBox()),
    );
    assert.ok(menu.y + menu.height <= trouble.y);
  },
);

browserTest(
  "a saved run outlasts a stale tab, a lost focus and a controls file",
  async (_, newPage) => {
    const page = await newPage();
    const address = await openGame(page);
    await choose(page, "Play", "ready");
    await page.keyboard.press("ArrowLeft");
    await lastShown(page, { state: "coin", tick: 5 });
    await page.keyboard.press("Escape");
    const other = await page.context().newPage();
    await other.addInitScript(simulate);
    await openGame(other);
    await choose(other, "Continue", "loading");
    await other.evaluate(() => dispatchEvent(new Event("blur")));
    await advance(other, 2000);
    assert.deepEqual([await shownScreen(other), await log(other)], ["paused", []]);
    await choose(other, "Resume", "countdown");
    await lastShown(other, { tick: 20 });
    await other.keyboard.press("Escape");
    const stored = () => other.evaluate(() => ({ ...localStorage }));
    const before = await stored();

    await other.route("**/win.txt", (route) => route.fulfill({ body: "left 1\nright 1" }));
    await other.goto(`${address}/site/?controls=win.txt`);
    await screen(other, "ended");
    assert.equal((await log(other)).at(-1).state, "won0");
    assert.deepEqual(await stored(), before);

    const { length } = await log(page);
    await choose(page, "Resume", "playing");
    await win(page);
    assert.deepEqual([(await log(page))[length].tick, await tallies(page)], [21, { coins: 2 }]);
  },
);
