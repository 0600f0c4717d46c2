// What the browser tests and tools/bench_web.mjs share: the program, servers on loopback, and Chromium.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import net from "node:net";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { inflateSync } from "node:zlib";

import { chromium } from "playwright-core";

export const FIXTURES = path.resolve(import.meta.dirname, "../fixtures");
export const PROGRAM = process.env.MUTOSCOPE ?? "mutoscope";
/** A name that the browser takes to loopback. A page that has it is not a secure context. */
export const INSECURE_HOST = "insecure.test";
export const PHONE = { viewport: { width: 390, height: 844 }, hasTouch: true, isMobile: true };

/** A temporary folder in which commands run. Servers that it starts end with it. */
export class Workspace {
  #stops = [];

  constructor(parent = os.tmpdir()) {
    this.folder = fs.mkdtempSync(path.join(parent, "mutoscope-web-"));
  }

  path(name) {
    return path.resolve(this.folder, name);
  }

  write(name, content) {
    fs.mkdirSync(path.dirname(this.path(name)), { recursive: true });
    fs.writeFileSync(this.path(name), content);
  }

  tool(program, ...words) {
    const options = { cwd: this.folder, encoding: "utf8", stdio: "pipe", maxBuffer: 1e9 };
    const env = { ...process.env, XDG_CACHE_HOME: this.path("cache") };
    return execFileSync(program, words, { ...options, env });
  }

  run(...words) {
    return this.tool(PROGRAM, ...words);
  }

  /** Starts Python's server, which ignores Range, and returns its address. */
  async python() {
    const port = await freePort();
    const words = ["-m", "http.server", "--bind", "127.0.0.1", port];
    return this.#listening(port, spawn("python3", words, { cwd: this.folder, stdio: "ignore" }));
  }

  /** Starts an nginx that gzips everything, and allows no inline script or style and no other host. */
  async nginx(gzip = "on") {
    const port = await freePort();
    const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];
    this.write(
      `nginx-${port}.conf`,
      `daemon off; master_process off; pid nginx-${port}.pid; events {}
      http {
        include /etc/nginx/mime.types; access_log off; gzip ${gzip}; gzip_types *;
        ${temporary.map((kind) => `${kind}_temp_path nginx-temp;`).join(" ")}
        add_header Content-Security-Policy "default-src 'self'";
        server { listen 127.0.0.1:${port}; root ${this.folder}; }
      }`,
    );
    const words = ["-p", this.folder, "-e", "stderr", "-c", `nginx-${port}.conf`];
    const env = { PATH: `${process.env.PATH}:/usr/sbin` };
    return this.#listening(port, spawn("nginx", words, { env, stdio: "ignore" }));
  }

  /** Starts a server with faults. `interfere(name, body, response)` returns true if it has answered. */
  async faulty(interfere) {
    const kinds = { ".js": "text/javascript", ".css": "text/css", ".html": "text/html" };
    const server = http.createServer(async (request, response) => {
      const { pathname } = new URL(request.url, "http://x");
      const name = decodeURI(pathname).slice(1).replace(/\/$/, "/index.html");
      if (!fs.existsSync(this.path(name))) return response.writeHead(404).end();
      const body = fs.readFileSync(this.path(name));
      response.setHeader("Content-Type", kinds[path.extname(name)] ?? "application/octet-stream");
      if (!(await interfere(name, body, response))) response.end(body);
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    this.#stops.push(() => server.close().closeAllConnections());
    return `http://127.0.0.1:${server.address().port}`;
  }

  /** Starts a server that refuses these files of a site. */
  withholding(files) {
    return this.faulty(
      (name, _, response) =>
        files.some((file) => name.endsWith(file.name)) && response.writeHead(503).end(),
    );
  }

  /** Returns the index of the first level of the site in a folder. */
  firstIndex(site) {
    const page = fs.readFileSync(this.path(`${site}/index.html`), "utf8");
    const { levels } = JSON.parse(page.match(/data-game="(.*?)"/)[1].replaceAll("&quot;", '"'));
    const bundle = inflateSync(fs.readFileSync(this.path(`${site}/${levels[0].index.name}`)));
    return JSON.parse(bundle.subarray(8));
  }

  close() {
    this.#stops.forEach((stop) => stop());
    fs.rmSync(this.folder, { recursive: true });
  }

  async #listening(port, server) {
    this.#stops.push(() => server.kill());
    const address = `http://127.0.0.1:${port}`;
    while (!(await fetch(address, { method: "HEAD" }).catch(() => null))) {
      assert.equal(server.exitCode, null, `${server.spawnfile} has stopped`);
      await sleep(50);
    }
    return address;
  }
}

export async function freePort() {
  const server = net.createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

export function launch(...switches) {
  const folders = process.env.PATH.split(path.delimiter);
  return chromium.launch({
    executablePath: folders.map((folder) => path.join(folder, "chromium")).find(fs.existsSync),
    args: [
      "--disable-quic",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
      `--host-resolver-rules=MAP ${INSECURE_HOST} 127.0.0.1`,
      "--use-angle=swiftshader",
      "--enable-unsafe-swiftshader",
      ...switches,
    ],
  });
}

/**
 * Starts a Chromium that spends less time on what lies outside the page. It loads no pop-ups for each window's
 * address bar, and only WebGL goes through the emulated GPU.
 */
export async function launchLean() {
  // A second --disable-features replaces Playwright's, so that one is read from a first start.
  const plain = await launch();
  const { commandLine } = await (await plain.newBrowserCDPSession()).send("SystemInfo.getInfo");
  await plain.close();
  const [disabled] = commandLine.match(/--disable-features=\S+/);
  return launch(`${disabled},WebUIOmniboxPopup,WebUIOmniboxAimPopup`, "--disable-gpu-compositing");
}

export async function throttle(page, megabits, latency) {
  const session = (page.link ??= await page.context().newCDPSession(page));
  const bytes = (megabits * 1e6) / 8;
  const link = { offline: false, latency, downloadThroughput: bytes, uploadThroughput: bytes };
  await session.send("Network.enable");
  await session.send("Network.emulateNetworkConditions", link);
}

/** Waits in real time for one of the player's screens. */
export function screen(page, name) {
  return page.waitForSelector(`body[data-screen=${name}]`, { state: "attached", timeout: 60_000 });
}

export function log(page) {
  return page.evaluate(() => window.mutoscopeLog);
}

/**
 * Runs in the page, and keeps the scene that was last drawn in `window.drawnScene` and its quality in
 * `window.drawnQuality`, which is "small", "best", or the width of a video. `window.drawAgain` draws any scene.
 */
export function watchQuality() {
  addEventListener("DOMContentLoaded", async () => {
    const boot = document.querySelector("script[src$='boot.js']")?.src;
    if (!boot) return;
    const { modules } = await import(new URL("app.js", boot).href);
    const { Pictures, SMALL } = modules["pictures.js"];
    const { Presenter } = modules["presenter.js"];
    const { picture } = Pictures.prototype;
    const { draw } = Presenter.prototype;
    Pictures.prototype.picture = function (row, quality, isEarly) {
      const decoded = picture.call(this, row, quality, isEarly);
      const name = decoded?.backdrop.video?.size[0] ?? (quality === SMALL ? "small" : "best");
      return decoded && { ...decoded, quality: name };
    };
    Presenter.prototype.draw = function (scene, index) {
      window.drawnQuality = scene.quality;
      window.drawnScene = scene;
      window.drawAgain = (other) => draw.call(this, other, index);
      draw.call(this, scene, index);
    };
  });
}

/** A seeded generator of whole numbers below its argument. */
export function randomNumbers(seed) {
  let state = seed;
  return (below) => {
    state = (state + 0x9e3779b9) | 0;
    let mixed = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    mixed = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97);
    return ((mixed ^ (mixed >>> 15)) >>> 0) % below;
  };
}
