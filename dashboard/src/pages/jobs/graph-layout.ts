interface Linked {
  readonly id: number
  readonly after: readonly number[]
}

/** In pixels. */
export const box = { width: 168, height: 58, gapX: 44, gapY: 14 } as const
const rowHeight = box.height + box.gapY

const mean = (values: readonly number[]) => values.reduce((sum, value) => sum + value, 0) / (values.length || 1)

/**
 * Puts each job one column to the right of its furthest parent, and as near as there is room to its parents' rows.
 * Gives the top left corner of each job's box.
 */
export const layOut = (jobs: readonly Linked[]): ReadonlyMap<number, { readonly x: number; readonly y: number }> => {
  const corners = new Map<number, { x: number; y: number }>()
  let left = jobs
  for (let x = 0; left.length > 0; x += box.width + box.gapX) {
    const column = left.filter(({ after }) => after.every((parent) => corners.has(parent)))
    if (column.length === 0) break
    // A join of many jobs goes beside the topmost of them, where it is in view without scrolling.
    const wanted = column.map(({ id, after }) => {
      const rows = after.map((parent) => corners.get(parent)?.y ?? 0)
      return { id, y: rows.length > 3 ? Math.min(...rows) : Math.floor(mean(rows) / rowHeight) * rowHeight }
    })
    let free = 0
    for (const { id, y } of wanted.toSorted((a, b) => a.y - b.y)) {
      corners.set(id, { x, y: Math.max(y, free) })
      free = Math.max(y, free) + rowHeight
    }
    left = left.filter(({ id }) => !corners.has(id))
  }
  return corners
}
