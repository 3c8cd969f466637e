import { readFile } from "node:fs/promises"
import { join } from "node:path"
import { getAsset, isSea } from "node:sea"
import { fileURLToPath } from "node:url"
import { Effect, Layer, Option } from "effect"
import { HttpRouter, HttpServerResponse, Mime } from "effect/http"

/** Reads one of the built dashboard's files, such as `index.html` or `assets/index-4f2a.js`. */
export type DashboardFiles = (path: string) => Effect.Effect<Uint8Array | undefined>

/** The dashboard's files in a folder. */
export const dashboardIn =
  (folder: string): DashboardFiles =>
  (path) =>
    Effect.tryPromise(() => readFile(join(folder, path))).pipe(Effect.orElseSucceed(() => undefined))

/** The dashboard that ships in this package, or in the single executable. */
export const packagedDashboard: DashboardFiles = (path) =>
  isSea()
    ? Effect.try(() => new Uint8Array(getAsset(`dashboard/${path}`))).pipe(Effect.orElseSucceed(() => undefined))
    : dashboardIn(fileURLToPath(new URL("dist/dashboard", import.meta.resolve("cronqueue/package.json"))))(path)

const assetName = /^\w[\w.-]*$/

const notFound = (message: string) => HttpServerResponse.text(message, { status: 404 })

export const dashboardRoutes = (files: DashboardFiles) => {
  const send = Effect.fnUntraced(function* (path: string, cacheControl: string, whenMissing: string) {
    const bytes = yield* files(path)
    if (bytes === undefined) return notFound(whenMissing)
    const type = Option.getOrElse(Mime.getType(path), () => "application/octet-stream")
    return HttpServerResponse.uint8Array(bytes, {
      contentType: type.startsWith("text/") ? `${type}; charset=utf-8` : type,
      headers: { "cache-control": cacheControl },
    })
  })
  const noSuchFile = "The dashboard has no such file. Reload the page."
  return Layer.mergeAll(
    HttpRouter.add("GET", "/", (request) => {
      // The page's links are relative, so its address has to end in a slash.
      const path = request.originalUrl.replace(/\?.*/, "")
      return path.endsWith("/")
        ? send("index.html", "no-cache", "The dashboard is not built. Run `npm run build`.")
        : Effect.succeed(HttpServerResponse.redirect(`./${path.slice(path.lastIndexOf("/") + 1)}/`))
    }),
    HttpRouter.add(
      "GET",
      "/assets/:name",
      Effect.flatMap(HttpRouter.params, ({ name = "" }) =>
        assetName.test(name)
          ? send(`assets/${name}`, "public, max-age=31536000, immutable", noSuchFile)
          : Effect.succeed(notFound(noSuchFile)),
      ),
    ),
  )
}
