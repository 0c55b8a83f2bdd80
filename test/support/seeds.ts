/** The first `count` seeds. `SEEDS=17` replays one, and `SEEDS=100-5000` searches further. */
export function seeds(count: number) {
  const [first, last = first] = (process.env['SEEDS'] ?? `1-${count}`).split('-').map(Number)
  return Array.from({ length: last! - first! + 1 }, (_, i) => first! + i)
}
