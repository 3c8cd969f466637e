import { useQuery } from "@tanstack/react-query"
import { call, Refused } from "./client.ts"
import { credentials } from "./credentials.ts"
import { queries, sessionKey } from "./live.ts"
import type { Answer, Route } from "./routes.ts"

type Session = Answer<"GET /session">

const identityOf = (session: Session | null) => session && JSON.stringify([session.name, session.user])

async function readSession(): Promise<Session | null> {
  const session = await call("GET /session", {}).catch((error: unknown) => {
    if (error instanceof Refused && error.status === 401) return null
    throw error
  })
  // Her session has ended, or another tab has signed in as someone else. Reloading drops everything that she has read.
  const before = queries.getQueryData<Session | null>(sessionKey)
  if (before && identityOf(before) !== identityOf(session)) location.reload()
  return session
}

/** An administrator can change a user's rights while she works. */
const USER_REFRESH_MS = 30_000

/** Who is signed in, or null where the server wants a credential first. */
export const useSession = () =>
  useQuery({
    queryKey: sessionKey,
    queryFn: readSession,
    staleTime: Infinity,
    retryOnMount: false,
    refetchOnWindowFocus: ({ state }) => Boolean(state.data?.user) && "always",
    refetchInterval: ({ state }) => (state.status === "error" ? 3000 : Boolean(state.data?.user) && USER_REFRESH_MS),
  })

/** Asks the server again who is signed in. */
export const findSession = () => queries.fetchQuery({ queryKey: sessionKey, queryFn: readSession, staleTime: 0 })

/** Whether this person may change things. Give `route` for a change that only some operators may make, or that viewers may too. */
export function useCanAct(route?: Route): boolean {
  const session = useSession().data
  if (!session) return false
  return route ? session.routes.includes(route) : session.role === "admin" || session.role === "operator"
}

/** Whether the reader is kept to some tenants, as a bookkeeper or a client is. */
export const useIsLimited = (): boolean => ["operator", "viewer"].includes(useSession().data?.role ?? "")

/** Whether this person's role and features let her call a route. */
export function useCan(): (route: Route) => boolean {
  const routes = useSession().data?.routes
  return (route) => routes?.includes(route) ?? false
}

/** Keeps the token only once the server has accepted it. */
export async function signInWithToken(token: string, name: string): Promise<void> {
  const session = await call("GET /session", {}, undefined, { token, name })
  credentials.set({ token, name })
  queries.setQueryData(sessionKey, session)
}

/** Loads the home page with no token, and with nothing of what was read before. */
export function startAfresh(): void {
  credentials.set({ token: "", name: "" })
  history.replaceState(null, "", location.pathname)
  location.reload()
}

export async function signOut(): Promise<void> {
  if (!credentials.get().token) await call("DELETE /session", {})
  startAfresh()
}

/**
 * Back can bring a page out of the browser's cache with its data and its token still in memory, after its user has
 * signed out on a later one. So a page is blanked as it goes into that cache, and loaded again when it comes out.
 */
export function distrustRestoredPages(): void {
  addEventListener("pagehide", ({ persisted }) => persisted && document.body.replaceChildren())
  addEventListener("pageshow", ({ persisted }) => persisted && location.reload())
}
