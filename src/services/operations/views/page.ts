import { Order, Schema } from "effect"

const defaultPageSize = 50
const maxPageSize = 1000

/** The query fields of a list: `cursor` is the `nextCursor` of the page before. */
export const pageQuery = {
  limit: Schema.optional(Schema.Int.check(Schema.isBetween({ minimum: 1, maximum: maxPageSize }))),
  cursor: Schema.optional(Schema.String.check(Schema.isMaxLength(1000))),
}

/** `pageQuery` for a list that is ordered by id, whose cursor `Number` can read. */
export const idPageQuery = {
  ...pageQuery,
  cursor: Schema.optional(
    Schema.String.check(Schema.isPattern(/^\d{1,16}$/, { expected: "the nextCursor of an earlier page" })),
  ),
}

/** One page of a list. `nextCursor` is null on the last. */
export interface Page<Item> {
  readonly items: ReadonlyArray<Item>
  readonly nextCursor: string | null
}

/** The Schema of one page of `item`s. */
export const pageOf = <Item extends Schema.Top>(item: Item) =>
  Schema.Struct({ items: Schema.Array(item), nextCursor: Schema.NullOr(Schema.String) })

/** How many rows to fetch for a page: one more than it shows, which tells whether another follows. */
export const rowsForPage = (query: { readonly limit?: number | undefined }) => (query.limit ?? defaultPageSize) + 1

/** Makes a page from up to `rowsForPage(query)` rows. */
export const toPage = <Item>(
  rows: ReadonlyArray<Item>,
  query: { readonly limit?: number | undefined },
  cursorOf: (last: Item) => string | number,
): Page<Item> => {
  const items = rows.slice(0, query.limit ?? defaultPageSize)
  const last = items.at(-1)
  return { items, nextCursor: last !== undefined && rows.length > items.length ? String(cursorOf(last)) : null }
}

/** What to ask a store for, where its list goes by falling id. */
export const idRange = (query: { readonly limit?: number | undefined; readonly cursor?: string | undefined }) => ({
  before: query.cursor === undefined ? undefined : Number(query.cursor),
  limit: rowsForPage(query),
})

/** One page of a list that is small enough to be read whole, in the order of its items' unique names. */
export const pageByName = <Item>(
  all: ReadonlyArray<Item>,
  query: { readonly limit?: number | undefined; readonly cursor?: string | undefined },
  nameOf: (item: Item) => string,
): Page<Item> => {
  const following = all.filter((item) => query.cursor === undefined || nameOf(item) > query.cursor)
  return toPage(following.toSorted(Order.mapInput(Order.String, nameOf)), query, nameOf)
}
