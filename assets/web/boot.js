// Starts the player, or says why it cannot. It is a classic script, so that it runs even if no module arrives.

// docs/browser.md describes this log, with which authors test their games.
Object.assign(window, { mutoscopeLog: [] });
document.documentElement.classList.add("started");

document.addEventListener("DOMContentLoaded", async () => {
  /** How long the player's own files may take before the user is told what the page is waiting for. */
  const SLOW_MS = 2000;
  const RETRY_MS = 3000;
  const { words } = JSON.parse(document.body.dataset.game ?? "");
  const boot = /** @type {HTMLScriptElement} */ (document.querySelector("script[src$='/boot.js']"));
  const reload = /** @type {HTMLElement} */ (document.getElementById("reload"));
  const awaited = document.getElementById("awaited");

  /** @typedef {{ word: string, values?: Record<string, string> }} Fault A key of the words, and its values. */

  /** @param {Fault} fault */
  function tell({ word, values = {} }) {
    const fill = (/** @type {string} */ all, /** @type {string} */ name) => values[name] ?? all;
    awaited?.replaceChildren();
    document.getElementById("trouble")?.replaceChildren(words[word].replace(/\{(\w+)\}/g, fill));
  }

  /**
   * @param {Fault} fault
   * @param {boolean} offersReload
   */
  function giveUp(fault, offersReload = false) {
    tell(fault);
    document.getElementById("progress")?.remove();
    reload.textContent = words.reload;
    reload.hidden = !offersReload;
    reload.onclick = () => location.reload();
  }

  function playersFiles() {
    const links = document.querySelectorAll("link[rel=modulepreload], link[rel=stylesheet]");
    const linked = [...links].map((link) => /** @type {HTMLLinkElement} */ (link).href);
    return [...new Set([new URL("app.js", boot.src).href, ...linked])];
  }

  /**
   * Asks the server again for one of the player's files, and returns what is wrong with it. The rule for a
   * file that has gone is that of quirks.js, which may be in the very file.
   * @param {string} address
   * @returns {Promise<Fault | null>}
   */
  async function faultOf(address) {
    const response = await fetch(address, { cache: "reload" }).catch(() => null);
    if (!response || !(await response.blob().catch(() => null))) {
      return { word: navigator.onLine ? "connection_lost" : "offline" };
    }
    const { ok, status, headers } = response;
    const type = headers.get("Content-Type")?.split(";")[0].toLowerCase() || '""';
    if (ok ? type === "text/html" : [403, 404, 410].includes(status)) return { word: "file_gone" };
    if (!ok) return { word: "server_error", values: { status: String(status) } };
    const isStyle = address.endsWith(".css");
    if ((isStyle ? /^text\/css$/ : /(java|ecma)script$/).test(type)) return null;
    const wanted = isStyle ? "text/css" : "text/javascript";
    return { word: "wrong_type", values: { file: isStyle ? "*.css" : "*.js", type, wanted } };
  }

  /**
   * Waits until the server gives the player's files, and then loads the page again, since a page remembers a
   * module that failed. A page that is itself a reload leaves that to the user, so that there is never a loop.
   * @param {string} error
   * @param {string[]} addresses The files that have yet to arrive whole
   */
  async function recover(error, addresses = playersFiles()) {
    const faults = await Promise.all(addresses.map(faultOf));
    const find = (/** @type {string} */ word) => faults.find((fault) => fault?.word === word);
    const wrongType = find("wrong_type");
    const gone = find("file_gone");
    const passing = faults.find(Boolean);
    if (wrongType) return giveUp(wrongType);
    if (passing && !gone) {
      tell(passing);
      const failed = addresses.filter((_, at) => faults[at]);
      return void setTimeout(recover, RETRY_MS, error, failed);
    }
    const [load] = /** @type {PerformanceNavigationTiming[]} */ (
      performance.getEntriesByType("navigation")
    );
    if (load && load.type !== "reload") return location.reload();
    giveUp(gone ?? { word: "not_loaded", values: { error } }, true);
  }

  if (location.protocol === "file:") return giveUp({ word: "opened_as_file" });
  // A frame with no origin of its own can start no worker, and can read no file from most hosts.
  if (window.origin === "null") return giveUp({ word: "sandboxed" });
  if (!("DecompressionStream" in window)) return giveUp({ word: "browser_too_old" });

  awaited?.replaceChildren(words.loading);
  const slow = setTimeout(() => awaited?.replaceChildren(words.waiting_for_network), SLOW_MS);
  const app = await import("./app.js").catch(String);
  clearTimeout(slow);
  if (typeof app === "string") return recover(app);
  if (getComputedStyle(document.body).position !== "fixed") return recover("*.css");

  try {
    new app.App({ now: () => performance.now(), onRefresh: (step) => requestAnimationFrame(step) });
  } catch (error) {
    giveUp({ word: "cannot_run", values: { error: String(error) } });
  }
});
