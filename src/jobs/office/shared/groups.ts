/** Splits a list into runs whose sizes add up to at most `limit`. An item that is larger by itself stands alone. */
export const groupsUpTo = <A>(
  items: ReadonlyArray<A>,
  limit: number,
  sizeOf: (item: A, index: number) => number,
): Array<Array<A>> => {
  const groups: Array<Array<A>> = []
  let filled = Infinity
  for (const [index, item] of items.entries()) {
    const size = sizeOf(item, index)
    if (filled + size > limit) {
      groups.push([])
      filled = 0
    }
    groups.at(-1)?.push(item)
    filled += size
  }
  return groups
}
