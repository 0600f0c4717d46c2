// A chord is a control that stands for others held together, which are its members. src/pack/chords.rs
// finds the chords when a level is published, and has the same methods.

export class Chords {
  #members;

  /** @param {number[][]} [members] The members of each control in rising order. Only a chord has any */
  constructor(members = []) {
    this.#members = members;
  }

  /** @param {number} control */
  members(control) {
    return this.#members[control] ?? [];
  }

  /** @param {number} control */
  isChord(control) {
    return this.members(control).length > 0;
  }

  /**
   * Returns true if the two are the same control, or if `other` is a member of the chord `control`.
   * @param {number} control
   * @param {number} other
   */
  holds(control, other) {
    return control === other || this.members(control).includes(other);
  }

  /**
   * Returns the chord that holds a control and the most other pressed controls, or else the control itself.
   * @param {number} control
   * @param {(member: number) => number} placeOf A control's place among the presses, or -1. A later one wins a tie
   */
  widest(control, placeOf) {
    let best = { chord: control, size: 0, places: 0n };
    for (const [chord, members] of this.#members.entries()) {
      const others = members.filter((member) => !this.holds(control, member)).map(placeOf);
      const size = members.length;
      const holdsControl = size - others.length === Math.max(1, this.members(control).length);
      if (!holdsControl || others.includes(-1)) continue;
      const places = others.reduce((bits, place) => bits | (1n << BigInt(place)), 0n);
      if (size > best.size || (size === best.size && places >= best.places))
        best = { chord, size, places };
    }
    return best.chord;
  }

  /**
   * Returns the control that is left of a chord once `released` is let go, or -1 if there is no such control.
   * @param {number} chord
   * @param {number} released
   */
  without(chord, released) {
    const rest = this.members(chord).filter((member) => !this.holds(released, member));
    return rest.length < 2 ? (rest[0] ?? 0) : this.find(rest);
  }

  /**
   * Returns the chord with just these members, in any order, or -1.
   * @param {number[]} members At least one
   */
  find(members) {
    const wanted = String([...members].sort((a, b) => a - b));
    return this.#members.findIndex((own) => String(own) === wanted);
  }
}
