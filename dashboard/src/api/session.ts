import { useQuery } from "@tanstack/react-query"
import { call, Refused } from "./client.ts"
import { credentials } from "./credentials.ts"
import { queries, sessionKey } from "./live.ts"
import type { Route } from "./routes.ts"

async function readSession() {
  try {
    return await call("GET /session", {})
  } catch (error) {
    if (error instanceof Refused && error.status === 401) return null
    throw error
  }
}

/** Who is signed in, or null where the server wants a token first. */
export const useSession = () =>
  useQuery({
    queryKey: sessionKey,
    queryFn: readSession,
    staleTime: Infinity,
    retryOnMount: false,
    refetchInterval: ({ state }) => state.status === "error" && 3000,
  })

export const useCanAct = (): boolean => ["admin", "operator"].includes(useSession().data?.role ?? "")

/** Whether the reader is kept to some tenants, as a bookkeeper or a client is. */
export const useIsLimited = (): boolean => ["operator", "viewer"].includes(useSession().data?.role ?? "")

/** Whether this person's role and features let her call a route. */
export function useCan(): (route: Route) => boolean {
  const routes = useSession().data?.routes
  return (route) => routes?.includes(route) ?? false
}

/** Keeps the token only once the server has accepted it. */
export async function signIn(token: string, name: string): Promise<void> {
  const session = await call("GET /session", {}, undefined, { token, name })
  credentials.set({ token, name })
  queries.setQueryData(sessionKey, session)
}

export function signOut(): void {
  credentials.set({ token: "", name: "" })
  // Reloading also drops everything that the token has read.
  location.reload()
}
