const KEPT = 64, RECKON_MS = 250;

/** Where one object has been, for drawing it between and beyond snapshots. */
export class Track {
  /** @type {{time: number, values: number[]}[]} */
  #samples = [];

  /**
   * Records a position. An earlier time than the last starts afresh, as does a new Track after a teleport.
   * @param {number} time
   * @param {number[]} values such as [x, y]
   */
  add(time, values) {
    const last = this.#samples.at(-1);
    if (last && (time < last.time || values.length !== last.values.length)) this.#samples = [];
    else if (time === last?.time) this.#samples.pop();
    if (this.#samples.push({ time, values: [...values] }) > KEPT) this.#samples.shift();
  }

  /**
   * Interpolates. Past the last sample the object keeps its speed for 250 ms, and then stands.
   * @param {number} time
   * @returns {number[]} empty before the first `add`
   */
  at(time) {
    const samples = this.#samples;
    if (samples.length < 2 || time <= samples[0].time) return [...(samples[0]?.values ?? [])];
    let i = 1;
    while (i < samples.length - 1 && samples[i].time < time) i++;
    const from = samples[i - 1], to = samples[i];
    const share = (Math.min(time, to.time + RECKON_MS) - from.time) / (to.time - from.time);
    return from.values.map((value, k) => value + (to.values[k] - value) * share);
  }
}
