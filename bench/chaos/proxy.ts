import { once } from "node:events"
import { type AddressInfo, connect, createServer, type Socket } from "node:net"

export type Severance = "cut" | "hang"

interface Link {
  readonly sockets: readonly [client: Socket, server: Socket]
  /** Both ends stay open and hear nothing more, as when a router forgets a connection. */
  forgotten: boolean
  marked: boolean
}

const completed = /C\0\0\0.(SELECT|COMMIT)/s
const idleAgain = "Z\0\0\0\u0005I"

/** A TCP proxy between one process and a loopback port that speaks PostgreSQL's protocol. */
export async function startProxy(firstTarget: number) {
  let targetPort = firstTarget
  const links = new Set<Link>()
  let partitioned = false
  let ambush: { readonly marker: RegExp; readonly spring: (link: Link) => void } | undefined

  const sever = (link: Link, how: Severance) => {
    if (how === "hang") link.forgotten = true
    else for (const socket of link.sockets) socket.destroy()
  }

  const proxy = createServer({ noDelay: true }, (client) => {
    const server = connect({ host: "127.0.0.1", port: targetPort, noDelay: true })
    const link: Link = { sockets: [client, server], forgotten: false, marked: false }
    links.add(link)
    for (const [from, to] of [
      [client, server],
      [server, client],
    ] as const) {
      from.on("data", (chunk) => {
        if (ambush && !link.forgotten) {
          const text = chunk.toString("latin1")
          link.marked ||= ambush.marker.test(text)
          if (link.marked && from === server && text.includes(idleAgain)) {
            link.marked = false
            if (completed.test(text)) return ambush.spring(link)
          }
        }
        if (!link.forgotten) to.write(chunk)
      })
      from.on("error", () => {})
      from.on("close", () => {
        if (!link.forgotten) to.end()
        if (to.destroyed) links.delete(link)
      })
      if (partitioned) from.pause()
    }
  }).listen(0, "127.0.0.1")
  await once(proxy, "listening")

  const severAll = (how: Severance) => links.forEach((link) => sever(link, how))
  const sockets = () => [...links].flatMap((link) => link.sockets)

  return {
    port: (proxy.address() as AddressInfo).port,
    severAll,
    /** New connections go to another port, as when a name moves to another server. The open ones stay where they are. */
    redirect: (port: number) => void (targetPort = port),
    /** Holds all traffic, of new connections too, until `heal`. */
    partition() {
      partitioned = true
      for (const socket of sockets()) socket.pause()
    },
    heal() {
      partitioned = false
      for (const socket of sockets()) socket.resume()
    },
    /** Lets the next transaction whose traffic matches `marker` commit, and loses its answer with the connection. */
    severAfterCommit: (marker: RegExp, how: Severance) =>
      new Promise<void>((resolve) => {
        for (const link of links) link.marked = false
        ambush = {
          marker,
          spring(link) {
            ambush = undefined
            sever(link, how)
            resolve()
          },
        }
      }),
    close() {
      proxy.close()
      severAll("cut")
    },
  }
}

export type Proxy = Awaited<ReturnType<typeof startProxy>>
