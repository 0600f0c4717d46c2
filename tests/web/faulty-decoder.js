// Gives the player's worker a video decoder with one of the faults that real ones have.

/** Runs in the worker, before its own code. */
function spoil(fault) {
  const Real = VideoDecoder;
  const realInterval = setInterval;
  // A stall is then found in a tenth of its real time.
  if (fault === "stalls") self.setInterval = (step, ms) => realInterval(step, ms / 10);
  let isSoftware = false;
  const { copyTo } = VideoFrame.prototype;
  VideoFrame.prototype.copyTo = function (...parameters) {
    const hangs = fault === "hangs in hardware" && this.timestamp === 15 * 40_000 && !isSoftware;
    return hangs ? new Promise(() => {}) : copyTo.apply(this, parameters);
  };
  self.VideoDecoder = class extends Real {
    #held;
    #error;
    #output;

    static async isConfigSupported(config) {
      return { supported: fault !== "knows only small sizes" || config.codedWidth < 400 };
    }

    constructor({ output, error }) {
      const held = [];
      super({ output: (frame) => void pass(frame, held, output), error });
      this.#held = held;
      this.#error = error;
      this.#output = output;
    }

    configure(config) {
      isSoftware = config.hardwareAcceleration === "prefer-software";
      super.configure(config);
    }

    decode(chunk) {
      const picture = chunk.timestamp / 40_000;
      if (fault === "stalls" && picture >= 15) return;
      if (fault === "fails in hardware" && picture === 15 && !isSoftware)
        return this.#end("EncodingError");
      super.decode(chunk);
    }

    async flush() {
      await super.flush();
      this.#held.splice(0).forEach(this.#output);
    }

    #end(name) {
      this.close();
      this.#error(new DOMException("", name));
    }

    reclaim() {
      if (this.state === "configured") this.#end("QuotaExceededError");
    }
  };

  const decoders = [];
  const { configure } = VideoDecoder.prototype;
  VideoDecoder.prototype.configure = function (config) {
    decoders.push(this);
    configure.call(this, config);
  };
  const channel = new BroadcastChannel("reclaim");
  channel.onmessage = ({ data }) => {
    // The other workers hear the answer too.
    if (data !== null) return;
    decoders.forEach((decoder) => decoder.reclaim());
    channel.postMessage(decoders.length);
  };

  /** Passes a frame on. Frames that are held back or discoloured are copies, as a decoder has few of its own. */
  function pass(frame, held, output) {
    if (!["holds frames back", "has a wrong range"].includes(fault)) return output(frame);
    const { displayWidth: codedWidth, displayHeight: codedHeight, timestamp } = frame;
    const context = new OffscreenCanvas(codedWidth, codedHeight).getContext("2d", {
      willReadFrequently: true,
    });
    context.drawImage(frame, 0, 0);
    frame.close();
    const { data } = context.getImageData(0, 0, codedWidth, codedHeight);
    for (let at = 0; at < data.length; at += 4) [data[at], data[at + 2]] = [data[at + 2], data[at]];
    const pixels =
      fault === "has a wrong range" ? data.map((value) => ((value - 16) * 255) / 219) : data;
    held.push(new VideoFrame(pixels, { format: "BGRX", codedWidth, codedHeight, timestamp }));
    while (held.length > (fault === "holds frames back" ? 8 : 0)) output(held.shift());
  }
}

/** Starts a server on which the site's worker has the fault. */
export function serveWithFault(workspace, fault) {
  const before = `(${spoil})(${JSON.stringify(fault)});\n`;
  return workspace.faulty(
    (name, body, response) => name.endsWith("worker.js") && response.end(before + body),
  );
}
