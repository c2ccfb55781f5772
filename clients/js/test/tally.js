// The game of netcode-vectors.json: its world is one number, which every part of a turn changes.
export class Tally {
  world = 0;
  size = 40000;
  asked = 0;
  saves = 0;
  loads = 0;
  /** The checksum of each turn that ran, by number. */
  ran = {};

  // Each input is the count of inputs, so that a lost or repeated one shows.
  input() { return Uint8Array.of(++this.asked >> 8, this.asked); }

  step({ number, inputs, joined, left, random }) {
    const mix = (n) => (this.world = Math.imul(this.world ^ n, 16777619) >>> 0);
    mix(number);
    for (const slot of joined) mix(slot + 1000);
    for (const slot of left) mix(slot + 2000);
    for (const { slot, data } of inputs) {
      mix(slot);
      data.forEach(mix);
    }
    return (this.ran[number] = mix(random.uint32()));
  }

  save() {
    this.saves++;
    const world = new Uint8Array(this.size).map((_, i) => i % 251);
    new DataView(world.buffer).setUint32(0, this.world);
    return world;
  }

  load(world) {
    if (world.some((byte, i) => i >= 4 && byte !== i % 251)) throw new Error("the padding is wrong");
    this.loads++;
    this.world = new DataView(world.buffer, world.byteOffset).getUint32(0);
  }
}
