/** Remembers a pure function's results. It forgets them all at `limit`, so users' input cannot grow it for ever. */
export const memo = <K, V>(limit: number, compute: (key: K) => V): ((key: K) => V) => {
  const known = new Map<K, V>()
  return (key) => {
    let value = known.get(key)
    if (value === undefined) {
      if (known.size >= limit) known.clear()
      known.set(key, (value = compute(key)))
    }
    return value
  }
}
