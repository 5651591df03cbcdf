/** A linear congruential generator. */
export function picker(seed) {
  return (items) =>
    items[((seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) >>> 8) % items.length];
}
