// Starts the player. It is a classic script, so that it runs even if a module does not arrive.

// docs/publishing.md describes this log, with which authors test their games.
Object.assign(window, { mutoscopeLog: [] });
document.documentElement.classList.add("started");

document.addEventListener("DOMContentLoaded", async () => {
  const say = (/** @type {string} */ text) => document.getElementById("trouble")?.append(text);
  if (location.protocol === "file:") {
    return say("This game cannot be opened as a file. It has to come from a web server.");
  } else if (!("DecompressionStream" in window)) {
    return say("This browser is too old for this game. Please update it.");
  }
  const player = await import("./app.js").catch(() => null);
  const hasStyle = getComputedStyle(document.body).position === "fixed";
  /** @type {import("./playback.js").Clock} */
  const clock = { now: () => performance.now(), onRefresh: (step) => requestAnimationFrame(step) };
  try {
    if (player && hasStyle) return void new player.App(clock);
  } catch (error) {
    document.getElementById("progress")?.remove();
    return say(`This browser cannot run the game. (${error})`);
  }
  say("The game did not load. Trying again…");
  // A page remembers a module that failed, so only a new page can fetch it again.
  setInterval(() => navigator.onLine && location.reload(), 3000);
});
