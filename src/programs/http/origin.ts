import { BlockList, isIPv6 } from "node:net"
import { Option } from "effect"
import type { HttpServerRequest } from "effect/http"
import { type Access, bearerOf, isOpen } from "./endpoint/access.ts"

type Request = HttpServerRequest.HttpServerRequest

const loopback = new BlockList()
loopback.addSubnet("127.0.0.0", 8)
loopback.addAddress("::1", "ipv6")

export const isLoopback = (host: string) => {
  const address = host.replace(/^\[(.*)\]$/, "$1")
  return address.toLowerCase() === "localhost" || loopback.check(address, isIPv6(address) ? "ipv6" : "ipv4")
}

const parseUrl = (text: string) => (URL.canParse(text) ? new URL(text) : undefined)

// A proxy on this machine brings callers from anywhere, and a name other than localhost may have been pointed here.
const isFromThisMachine = ({ headers, remoteAddress }: Request) =>
  Option.exists(remoteAddress, isLoopback) &&
  (headers["forwarded"] ?? headers["x-forwarded-for"] ?? headers["x-real-ip"]) === undefined &&
  isLoopback(parseUrl(`http://${headers["host"] ?? ""}`)?.hostname ?? "")

const isFromAnotherOrigin = ({ headers, method, url }: Request, mayBeProxied: boolean) => {
  const { host, origin, "sec-fetch-site": site, "sec-fetch-dest": destination } = headers
  const followsLinkToDashboard = method === "GET" && destination === "document" && /^\/(\?|$)/.test(url)
  if (followsLinkToDashboard) return false
  if (site !== undefined && site !== "same-origin" && site !== "none") return true
  // Behind a proxy, Host may be the inner address, so the browser's own verdict stands.
  if (site !== undefined && mayBeProxied) return false
  return origin !== undefined && parseUrl(origin)?.host !== host
}

/**
 * Why a request that needs no token must still be turned away, if there is a reason.
 * A browser sends a request to loopback, or adds a host's cookie, for any page that asks.
 */
export const tokenlessRefusal = (access: Access, request: Request): string | undefined => {
  const open = isOpen(access)
  if (open && !isFromThisMachine(request)) {
    return "With no token set, this server answers only callers on this machine that address it as localhost. Set CRONQUEUE_ADMIN_TOKEN to reach it from elsewhere."
  }
  const usesCookies = access.authenticate !== undefined && bearerOf(request) === undefined
  return (open || usesCookies) && isFromAnotherOrigin(request, !open)
    ? "A page from another origin may not call this server."
    : undefined
}
