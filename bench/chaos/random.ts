import { createHash } from "node:crypto"

/** A stream of choices that depends on the seed alone. */
export function randomFrom(seed: string | number) {
  let drawn = 0
  const fraction = () => createHash("sha256").update(`${seed}/${drawn++}`).digest().readUInt32BE() / 2 ** 32
  return {
    /** A whole number, both ends included. */
    between: (low: number, high: number) => low + Math.floor(fraction() * (high - low + 1)),
    chance: (odds: number) => fraction() < odds,
    shuffle: <Item>(items: readonly Item[]) =>
      items
        .map((item) => ({ item, place: fraction() }))
        .toSorted((a, b) => a.place - b.place)
        .map(({ item }) => item),
  }
}

export type Random = ReturnType<typeof randomFrom>
