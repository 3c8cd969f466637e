/** Splits a list into runs whose sizes add up to at most `limit`. An item that is larger by itself stands alone. */
export const groupsUpTo = <A>(items: ReadonlyArray<A>, limit: number, sizeOf: (item: A) => number): Array<Array<A>> => {
  const groups: Array<Array<A>> = []
  let filled = Infinity
  for (const item of items) {
    if (filled + sizeOf(item) > limit) {
      groups.push([])
      filled = 0
    }
    groups.at(-1)?.push(item)
    filled += sizeOf(item)
  }
  return groups
}
