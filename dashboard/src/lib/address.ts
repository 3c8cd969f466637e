import { createStore, useStore } from "./store.ts"

/** Values for a query string. Empty ones are left out. */
export type Query = Readonly<Record<string, string | number | boolean | readonly string[] | null | undefined>>

export function queryString(query: Query): string {
  const pairs = Object.entries(query).flatMap(([name, value]) =>
    value === undefined || value === null || value === "" ? [] : [value].flat().map((one) => [name, String(one)]),
  )
  return pairs.length === 0 ? "" : `?${new URLSearchParams(pairs).toString()}`
}

/** A link to a page. Pages live in the fragment, so the server needs no rule for them under any mount path. */
export function href(segments: readonly (string | number)[], query: Query = {}): string {
  return `#/${segments.map(encodeURIComponent).join("/")}${queryString(query)}`
}

function decodeSegment(segment: string): string {
  try {
    return decodeURIComponent(segment)
  } catch {
    return segment
  }
}

function readAddress() {
  const [path = "", ...query] = location.hash.slice(1).split("?")
  return {
    segments: path.split("/").filter(Boolean).map(decodeSegment),
    query: Object.fromEntries<string | undefined>(new URLSearchParams(query.join("?"))),
  }
}

const address = createStore(readAddress())
addEventListener("hashchange", () => address.set(readAddress()))

const lastQueries = new Map<string, Query>()
const rememberQuery = () => lastQueries.set(href(address.get().segments), address.get().query)
rememberQuery()
address.subscribe(rememberQuery)

/** A link to a page, with the filters and the paging that it had when it was left. Unchanged if it has not been open. */
export function asLeft(target: string): string {
  const [path = ""] = target.split("?")
  const query = lastQueries.get(path)
  return query ? `${path}${queryString(query)}` : target
}

export const useAddress = () => useStore(address)

export function navigate(target: string): void {
  location.hash = target
}

/** The current page with some of its query changed. Any change but paging returns to the first page. */
export function withQuery(changes: Query): string {
  const { segments, query } = address.get()
  return href(segments, { ...query, cursor: undefined, ...changes })
}

/** Changes the query without adding to the browser's history, for filters that change while someone types. */
export function replaceQuery(changes: Query): void {
  history.replaceState(null, "", withQuery(changes))
  address.set(readAddress())
}

/** A value from the address, where it is one of the choices. */
export const oneOf = <A extends string>(choices: readonly A[], value: string | undefined): A | undefined =>
  choices.find((choice) => choice === value)

/** An id from the address, where it is one. */
export const idFrom = (value: string | undefined): number | undefined =>
  value !== undefined && /^[1-9]\d{0,15}$/.test(value) ? Number(value) : undefined
