// The video: its pictures against `replay`'s, its ladder, and decoders that go wrong.

import assert from "node:assert/strict";

import { serveWithFault } from "./faulty-decoder.js";
import { browserTest, ffmpeg, importTable, served, shared } from "./harness.js";
import { play, recordingPage, unnoticedFaults } from "./layers.compare.js";
import { GAME, RUNS, SIZE, makeLayeredPack, render, worstSquare } from "./layers.support.js";
import { recordPictures } from "./pictures.js";
import { choose } from "./screens.support.js";
import { advance, lastShown, screen, until } from "./simulation.js";
import { INSECURE_HOST, log } from "./support.js";

const TICKS = 150;
const SMALL_SCREEN = { viewport: { width: 320, height: 180 } };

/**
 * Publishes a film that can be wound back and forth. Its sides are odd. Each frame has its number in eight squares
 * along its top, which are white for a one.
 */
function jogWheel() {
  return shared("jog wheel", (workspace) => {
    const square = (bit) =>
      `drawbox=${80 * bit}:0:80:40:white:fill:enable='mod(floor(n/${2 ** bit}),2)'`;
    const squares = Array.from({ length: 8 }, (_, bit) => square(bit));
    const filters = `scale=641:361,format=yuvj444p,drawbox=0:0:641:40:black:fill,${squares}`;
    ffmpeg(
      workspace,
      `-f lavfi -i testsrc2=s=640x360 -vf ${filters} -frames:v ${TICKS} -start_number 0 -q:v 3 %d.jpg`,
    );
    const within = (at) => Math.max(0, Math.min(at, TICKS - 1));
    const rows = Array.from({ length: TICKS }, (_, at) => [
      at,
      `${at}.jpg`,
      ...(at + 1 < TICKS ? [...[at + 1, at - 1, at + 3].map(within), ""] : ["", "", "", "win"]),
    ]);
    importTable(workspace, "game", [
      ["state", "frame", "on_none", "on_left", "on_right", "outcome"],
      ...rows,
    ]);
    workspace.run("publish", "game.muto", "-o", "site");
    workspace.write("site/all.txt", `none ${TICKS}`);
    workspace.write("site/start.txt", "none 35");
    workspace.write("site/jog.txt", "right 15\nleft 25\nnone 3\nleft 2\nright 4");
  });
}

/** Opens a page that notes, for each tick, the number that the canvas shows and the quality. */
async function numberedPage(newPage, options) {
  const page = await newPage(options);
  await recordPictures(page, { keepsPixels: false });
  await page.addInitScript(() => {
    const { push } = window.pictures;
    window.pictures.push = function (picture) {
      const gl = document.querySelector("canvas").getContext("webgl2");
      const row = new Uint8Array(4 * gl.drawingBufferWidth);
      gl.readPixels(
        0,
        gl.drawingBufferHeight - 20,
        row.length / 4,
        1,
        gl.RGBA,
        gl.UNSIGNED_BYTE,
        row,
      );
      const bits = Array.from({ length: 8 }, (_, bit) => (row[4 * (80 * bit + 40)] >> 7) << bit);
      push.call(this, { quality: picture.quality, number: bits.reduce((sum, bit) => sum + bit) });
    };
  });
  return page;
}

/** Asserts that each tick has shown its own frame, and returns the qualities in the order in which they came. */
async function qualitiesOf(page) {
  const pictures = await page.evaluate(() =>
    window.pictures.map(({ number, quality }) => ({ number, quality })),
  );
  assert.deepEqual(
    pictures.map(({ number }) => String(number)),
    (await log(page)).map((row) => row.state),
  );
  return pictures.map(({ quality }) => quality).filter((it, at, all) => it !== all[at - 1]);
}

/** Runs in the page. It lets the simulated clock run on while a track of at least this width is started and decoded. */
function slowDecoder({ fromWidth, pictureMs, startMs }) {
  const widths = [];
  const queued = [];
  let freeAt = 0;
  const { postMessage } = Worker.prototype;
  Worker.prototype.postMessage = function (message) {
    if (message.job !== "video") return postMessage.call(this, message);
    const { stream, source } = message.input;
    widths[stream] = source?.config.codedWidth ?? widths[stream];
    const cost = widths[stream] < fromWidth ? 0 : pictureMs + (source ? startMs : 0);
    const due = (freeAt = Math.max(freeAt, performance.now()) + cost);
    // Jobs that fall due on one refresh must keep their order.
    queued.push(message);
    const wait = () =>
      performance.now() < due
        ? requestAnimationFrame(wait)
        : postMessage.call(this, queued.shift());
    requestAnimationFrame(wait);
  };
}

/** Asserts that no tick has had to wait, for a file or for a decoder. */
async function assertNoGap(page, fps) {
  const times = (await log(page)).map((row) => row.shown_ms);
  const gaps = times.slice(1).map((time, at) => Math.round(time - times[at]));
  assert.equal(Math.max(...gaps), Math.round(1000 / fps));
}

browserTest(
  "layers in video have the pixels of replay, and a fault in any would show",
  async (workspace, newPage) => {
    makeLayeredPack(workspace);
    workspace.run("publish", "game.muto", "-o", "site");
    const page = await recordingPage(newPage, { viewport: SIZE });
    for (const run of ["left", "right"]) {
      workspace.write(`site/${run}.txt`, RUNS[run]);
      const pictures = await play(page, await served(workspace, "nginx"), { workspace, run });
      assert.ok(pictures.every(({ quality }) => quality === SIZE.width));
    }
    assert.deepEqual(await unnoticedFaults(page, SIZE.width), []);
  },
);

browserTest(
  "patches in video are nudged as in replay, in a game by parts",
  async (workspace, newPage) => {
    const tabulate = "tabulate -o game.muto -j 1 --budget 1000 --frame-budget 100 --";
    workspace.run(...tabulate.split(" "), ...GAME, "parts");
    render(workspace, "", "parts", "no-figure", "flat");
    workspace.run("publish", "game.muto", "-o", "site");
    workspace.write("site/weaving.txt", "left 3\nright 5\nnone 2");
    const page = await recordingPage(newPage, { viewport: SIZE });
    const pictures = await play(page, await served(workspace, "python"), {
      workspace,
      run: "weaving",
    });
    assert.ok(pictures.every(({ quality }) => quality === SIZE.width));
    const shifts = await page.evaluate(() => window.pictures.map(({ scene }) => scene.shift[0]));
    assert.ok(Math.max(...shifts.map(Math.abs)) > 2 / SIZE.width, `${shifts}`);
  },
);

browserTest(
  "a film is wound back and forth with no wait, and none of its stills is fetched",
  async (_, newPage) => {
    const workspace = jogWheel();
    const page = await numberedPage(newPage);
    const asked = [];
    page.on("request", (request) => asked.push(request.url()));
    await page.goto(`${await served(workspace, "python")}/site/?controls=jog.txt`);
    await screen(page, "ended");
    assert.deepEqual(await qualitiesOf(page), [642]);
    await assertNoGap(page, 30);
    const { files, video } = workspace.firstIndex("site");
    const unneeded = [
      ...files.tiers[1].frames,
      ...video.rungs.slice(1).flatMap((rung) => rung.files),
    ];
    assert.ok(
      unneeded.length > 0 && !unneeded.some(({ name }) => asked.some((url) => url.endsWith(name))),
    );

    ffmpeg(workspace, `-i ${(await log(page)).at(-1).state}.jpg last.png`);
    const png = workspace.tool("base64", "-w0", "last.png");
    const measure = `pictureTools.decode("${png}").then((own) => (${worstSquare})(own, pictureTools.canvas(), 8))`;
    assert.ok((await page.evaluate(measure)) < 24);
  },
);

browserTest(
  "a story's timed choice cuts to another video with no gap",
  async (workspace, newPage) => {
    for (const name of ["testsrc2", "testsrc", "mandelbrot"]) {
      ffmpeg(workspace, `-f lavfi -i ${name}=s=320x180:r=30 -t 1.5 ${name}.mp4`);
    }
    const ending = (name) => `[scenes.${name}]\nclip = "${name}.mp4"\noutcome = "win"`;
    workspace.write(
      "story.toml",
      `start = "run"
    controls = ["none", "left", "right"]
    [scenes.run]
    clip = "testsrc2.mp4"
    next = "testsrc"
    choices = [{ control = "left", from = 0.5, goto = "mandelbrot" }, { control = "right", from = 0.5, goto = "testsrc" }]
    ${ending("testsrc")}
    ${ending("mandelbrot")}`,
    );
    workspace.run("story", "story.toml", "-o", "story.muto");
    workspace.run("publish", "story.muto", "-o", "site");
    const page = await newPage();
    await recordPictures(page, { keepsPixels: false });
    await page.addInitScript(slowDecoder, { fromWidth: 0, pictureMs: 0, startMs: 60 });
    for (const [control, scene] of Object.entries({ left: "mandelbrot", right: "testsrc" })) {
      workspace.write(`site/${control}.txt`, `none 16\n${control}\nnone 10`);
      await page.goto(`${await served(workspace, "python")}/site/?controls=${control}.txt`);
      await screen(page, "ended");
      assert.match((await log(page)).at(-1).state, new RegExp(`^${scene}:`));
      assert.ok(await page.evaluate("pictures.every(({ quality }) => quality === 320)"));
      await assertNoGap(page, 30);
    }
  },
);

browserTest(
  "clips of any size are video, and a call returns to the middle of one with no gap",
  async (workspace, newPage) => {
    ffmpeg(workspace, "-f lavfi -i testsrc2=s=480x200:r=30 -t 2.5 run.mp4");
    ffmpeg(workspace, "-f lavfi -i mandelbrot=s=200x300:r=30 -t 0.8 look.mp4");
    workspace.write(
      "story.toml",
      `start = "title"
    controls = ["none", "up"]
    [scenes.title]
    text = "A run"
    seconds = 0.3
    next = "run"
    [scenes.run]
    clip = "run.mp4"
    choices = [{ control = "up", from = 0.3, to = 2.3, call = "look" }]
    outcome = "win"
    [scenes.look]
    clip = "look.mp4"`,
    );
    workspace.run("story", "story.toml", "-o", "story.muto");
    workspace.run("publish", "story.muto", "-o", "site");
    workspace.write("site/look.txt", "none 60\nup\nnone 50");
    const page = await newPage();
    await recordPictures(page);
    await page.addInitScript(slowDecoder, { fromWidth: 0, pictureMs: 2, startMs: 60 });
    await page.goto(`${await served(workspace, "python")}/site/?controls=look.txt`);
    await screen(page, "ended");
    const shown = await page.evaluate(() =>
      window.pictures.map(({ quality, pixels }) => `${quality} ${pixels.width}x${pixels.height}`),
    );
    assert.deepEqual(shown.filter((it, at) => it !== shown[at - 1]).slice(1), [
      "480 480x200",
      "200 200x300",
      "480 480x200",
    ]);
    await assertNoGap(page, 30);
  },
);

browserTest("Continue, Rewind and Retry enter the video anywhere", async (_, newPage) => {
  const page = await numberedPage(newPage, SMALL_SCREEN);
  await page.goto(`${await served(jogWheel(), "python")}/site/`);
  await choose(page, "Play", "ready");
  await page.keyboard.down("ArrowRight");
  await until(page, () => Number(window.mutoscopeLog.at(-1)?.state) > 100);
  await page.keyboard.press("Escape");
  await screen(page, "paused");
  await page.reload();
  await choose(page, "Continue", "result");
  assert.ok(Number((await log(page))[0].state) > 100);
  await choose(page, "Rewind", "playing");
  await advance(page, 200);
  await page.keyboard.press("r");
  await screen(page, "ready");
  await page.keyboard.press("x");
  await lastShown(page, { state: "5" });
  assert.deepEqual(await qualitiesOf(page), [322]);
});

browserTest("the rung follows the link, with no wait as it climbs", async (_, newPage) => {
  const workspace = jogWheel();
  const [lowest] = workspace.firstIndex("site").video.rungs.slice(-1);
  const bits = 8 * lowest.files.reduce((sum, file) => sum + file.bytes, 0);
  const page = await numberedPage(newPage);
  const megabits = (0.4 * bits) / (TICKS / 30) / 1e6;
  await page.addInitScript(
    (megabits) => Object.assign(window.simulation, { megabits, latencyMs: 150 }),
    megabits,
  );
  await page.goto(`${await served(workspace, "nginx")}/site/?controls=all.txt`);
  await lastShown(page, { state: "20" });
  await page.evaluate(() => (window.simulation.megabits = 100));
  await screen(page, "ended");
  const qualities = await qualitiesOf(page);
  assert.deepEqual([qualities[0], qualities.at(-1)], [322, 642]);
  await assertNoGap(page, 30);
});

browserTest("a decoder that cannot keep up is given a lower rung", async (_, newPage) => {
  const page = await numberedPage(newPage);
  // A picture of the first rung takes two ticks to come.
  await page.addInitScript(slowDecoder, { fromWidth: 600, pictureMs: 66, startMs: 0 });
  await page.goto(`${await served(jogWheel(), "python")}/site/?controls=all.txt`);
  await lastShown(page, { state: "70" });
  assert.deepEqual(await qualitiesOf(page), [642, 428]);
});

for (const [fault, expected] of Object.entries({
  "holds frames back": [322],
  "fails in hardware": [322],
  "hangs in hardware": [322],
  "is reclaimed": [322],
  stalls: [322, "small"],
  "has a wrong range": ["small"],
})) {
  browserTest(`play goes on with a decoder that ${fault}`, async (_, newPage) => {
    const page = await numberedPage(newPage, SMALL_SCREEN);
    await page.goto(`${await serveWithFault(jogWheel(), fault)}/site/?controls=start.txt`);
    await lastShown(page, { state: "3" });
    let restarts = 0;
    page.on("worker", () => restarts++);
    if (fault === "is reclaimed") {
      const reclaim = () => {
        const channel = new BroadcastChannel("reclaim");
        channel.postMessage(null);
        return new Promise((resolve) => (channel.onmessage = ({ data }) => data > 0 && resolve()));
      };
      await page.evaluate(reclaim);
    }
    await lastShown(page, { state: "35" });
    assert.deepEqual(await qualitiesOf(page), expected);
    if (fault === "is reclaimed") assert.equal(restarts, 0);
  });
}

browserTest("only the sizes that the browser supports are shown", async (_, newPage) => {
  const page = await numberedPage(newPage);
  await page.goto(
    `${await serveWithFault(jogWheel(), "knows only small sizes")}/site/?controls=start.txt`,
  );
  await screen(page, "ended");
  assert.deepEqual(await qualitiesOf(page), [322]);
});

browserTest("a page that is not a secure context plays the stills", async (_, newPage) => {
  const page = await numberedPage(newPage);
  const address = (await served(jogWheel(), "python")).replace("127.0.0.1", INSECURE_HOST);
  await page.goto(`${address}/site/?controls=start.txt`);
  await screen(page, "ended");
  assert.equal(await page.evaluate("isSecureContext"), false);
  assert.deepEqual(await qualitiesOf(page), ["small"]);
});
