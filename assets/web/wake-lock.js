// Keeps the display on in play, where a long scene or a gamepad gives it no touch.

/** @type {Promise<WakeLockSentinel | null> | undefined} The lock, or null if the browser refuses it. */
let lock;

/** @param {boolean} isWanted */
export function keepAwake(isWanted) {
  void lock?.then((held) => held?.release());
  lock = isWanted ? navigator.wakeLock?.request("screen").catch(() => null) : undefined;
}
