import { keepPreviousData, QueryCache, QueryClient, useQuery, type UseQueryResult } from "@tanstack/react-query"
import { createStore, useStore } from "../lib/store.ts"
import { call, Refused } from "./client.ts"
import type { Answer, Input, Route } from "./routes.ts"

/** Whether pages refresh by themselves. Paused, they still load when opened and after an action. */
export const live = createStore(true)

/** The failure of the latest request, while the server is away. */
export const outage = createStore<Error | undefined>(undefined)

export const sessionKey = ["session"]

export const queries: QueryClient = new QueryClient({
  queryCache: new QueryCache({
    onSuccess: () => outage.set(undefined),
    onError(error) {
      outage.set(error instanceof Refused ? undefined : error)
      const tokenRevoked = error instanceof Refused && error.status === 401
      if (tokenRevoked) void queries.invalidateQueries({ queryKey: sessionKey })
    },
  }),
  // A browser with no internet reports itself offline, and can still reach a server on loopback.
  defaultOptions: { queries: { retry: false, networkMode: "always" }, mutations: { networkMode: "always" } },
})

export const refreshAll = () => queries.invalidateQueries()

export function toggleLive(): void {
  live.set(!live.get())
  if (live.get()) void refreshAll()
}

const PATIENCE_MS = 30_000

/** A request waits this many times as long as it took, so that a struggling database is asked less often. */
const REST_FACTOR = 20
const LONGEST_REST_MS = 20_000
const lastTookMs = new Map<Route, number>()

interface Options {
  /** The shortest time between two refreshes. */
  readonly everyMs?: number
  readonly enabled?: boolean
}

/** An endpoint's answer, kept fresh while the tab is visible. */
export function useLive<R extends Route & `GET ${string}`>(
  route: R,
  input: Input<R>,
  { everyMs = 2000, enabled = true }: Options = {},
): UseQueryResult<Answer<R>> {
  const isLive = useStore(live)
  return useQuery({
    queryKey: [route, input],
    async queryFn({ signal }) {
      const start = performance.now()
      const answer = await call(route, input, AbortSignal.any([signal, AbortSignal.timeout(PATIENCE_MS)]))
      lastTookMs.set(route, performance.now() - start)
      return answer
    },
    enabled,
    staleTime: everyMs / 2,
    placeholderData: keepPreviousData,
    refetchOnWindowFocus: isLive,
    refetchInterval: () =>
      isLive && Math.max(everyMs, Math.min(LONGEST_REST_MS, REST_FACTOR * (lastTookMs.get(route) ?? 0))),
  })
}

/** A query's answer, but not the one to its previous input, which stays on screen while the next is loading. */
export const currentData = <A>({ data, isPlaceholderData }: UseQueryResult<A>): A | undefined =>
  isPlaceholderData ? undefined : data

/** For what changes slowly or costs more to work out. */
export const slowly = { everyMs: 10_000 }

/** For suggestions and names. */
export const rarely = { everyMs: 60_000 }
