import { Effect } from "effect"

const largestPage = 1000

/** Follows a list's cursors until it has `limit` items, or all of them. */
export const allPages = Effect.fnUntraced(function* <Item, E, R>(
  readPage: (query: {
    readonly limit: number
    readonly cursor: string | undefined
  }) => Effect.Effect<{ readonly items: ReadonlyArray<Item>; readonly nextCursor: string | null }, E, R>,
  limit: number = Infinity,
) {
  const items: Array<Item> = []
  let cursor: string | undefined
  do {
    const page = yield* readPage({ limit: Math.min(largestPage, limit - items.length), cursor })
    items.push(...page.items)
    cursor = page.nextCursor ?? undefined
  } while (cursor !== undefined && items.length < limit)
  return items
})
