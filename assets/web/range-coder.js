// Decodes the whole numbers that src/make/publish/range_coder.rs writes.

const CHANCE_BITS = 15;
const EVEN = 1 << (CHANCE_BITS - 1);
const SLOWEST_RATE = 7;
/** The number of chances that each context has. */
const CHANCES = 2 + 4 * 32;

export class RangeDecoder {
  #bytes;
  #at = 4;
  /** The range and the code. They have 32 bits, and are in an array so that the engine need not box them. */
  #state = new Uint32Array(2);
  #chances;
  #uses;

  /**
   * @param {Uint8Array} bytes
   * @param {number} contexts
   */
  constructor(bytes, contexts) {
    this.#bytes = bytes;
    this.#state.set([-1, (bytes[0] << 24) | (bytes[1] << 16) | (bytes[2] << 8) | bytes[3]]);
    this.#chances = new Uint16Array(contexts * CHANCES).fill(EVEN);
    this.#uses = new Uint8Array(contexts * CHANCES);
  }

  /** @param {number} context */
  next(context) {
    const first = context * CHANCES;
    if (!this.#learnt(first)) return 0;
    const isNegative = this.#learnt(first + 1);
    let length = 0;
    while (length < 31 && this.#learnt(first + 2 + 4 * length)) length++;
    let magnitude = 1;
    for (let place = 0; place < length; place++) {
      const bit = place < 2 ? this.#learnt(first + 2 + 4 * length + magnitude) : this.#bit(EVEN);
      magnitude = (magnitude << 1) | bit;
    }
    return isNegative ? -magnitude | 0 : magnitude;
  }

  /**
   * Decodes a bit by one of the chances, and moves that chance toward it.
   * @param {number} at
   */
  #learnt(at) {
    const chance = this.#chances[at];
    const bit = this.#bit(chance);
    const rate = 31 - Math.clz32(this.#uses[at] + 2);
    if (rate < SLOWEST_RATE) this.#uses[at]++;
    this.#chances[at] = bit ? chance - (chance >> rate) : chance + ((2 * EVEN - chance) >> rate);
    return bit;
  }

  /** @param {number} chanceOfZero */
  #bit(chanceOfZero) {
    const state = this.#state;
    const bound = Math.imul(state[0] >>> CHANCE_BITS, chanceOfZero) >>> 0;
    const bit = state[1] < bound ? 0 : 1;
    state[0] = bit ? state[0] - bound : bound;
    if (bit) state[1] -= bound;
    while (state[0] >>> 24 === 0) {
      state[0] <<= 8;
      state[1] = (state[1] << 8) | this.#bytes[this.#at++];
    }
    return bit;
  }
}
