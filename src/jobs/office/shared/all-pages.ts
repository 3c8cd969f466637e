import { Effect } from "effect"

interface Page<Item> {
  readonly items: ReadonlyArray<Item>
  readonly nextCursor: string | null
}

/** Follows a list endpoint's cursor to its end, or until there are `limit` items. */
export const allPages = Effect.fnUntraced(function* <Item, E, R>(
  page: (query: { readonly cursor: string | undefined; readonly limit: number }) => Effect.Effect<Page<Item>, E, R>,
  limit = Infinity,
) {
  const items: Array<Item> = []
  let cursor: string | undefined
  do {
    const next: Page<Item> = yield* page({ cursor, limit: Math.min(1000, limit - items.length) })
    items.push(...next.items)
    cursor = next.nextCursor ?? undefined
  } while (cursor !== undefined && items.length < limit)
  return items
})
