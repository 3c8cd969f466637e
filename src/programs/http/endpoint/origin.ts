import { BlockList, isIPv6 } from "node:net"
import { Option } from "effect"
import type { HttpServerRequest } from "effect/http"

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

export const bearerOf = (request: Request) => /^bearer +(.+)$/i.exec(request.headers["authorization"] ?? "")?.[1]

export const sessionCookie = "cronqueue_session"

/** The session that a request carries. A browser adds the cookie for a page on another port of this host too, and that does not count. */
export const sessionOf = (request: Request) =>
  isFromAnotherOrigin(request, true) ? undefined : request.cookies[sessionCookie]

const anotherOrigin = "A page from another origin may not call this server."

/** Why a server that asks for no credential turns a request away, if it does. A browser sends one to loopback for any page that asks. */
export const refusalWhileOpen = (request: Request): string | undefined => {
  if (!isFromThisMachine(request)) {
    return "With no user and no token, this server answers only callers on this machine that address it as localhost. Set CRONQUEUE_ADMIN_TOKEN, or run `cronqueue users add`, to reach it from elsewhere."
  }
  return isFromAnotherOrigin(request, false) ? anotherOrigin : undefined
}

/** Why a request that relies on cookies is turned away, if it is. A host's own cookie may come with any request, so there reads are refused too. */
export const refusalOfCookies = (request: Request, hostSignsIn: boolean): string | undefined =>
  bearerOf(request) === undefined && (hostSignsIn || request.method !== "GET") && isFromAnotherOrigin(request, true)
    ? anotherOrigin
    : undefined
