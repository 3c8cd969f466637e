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
    : // In an app that has been bundled, there is no package to find.
      Effect.try(() => fileURLToPath(new URL("dist/dashboard", import.meta.resolve("cronqueue/package.json")))).pipe(
        Effect.flatMap((folder) => dashboardIn(folder)(path)),
        Effect.orElseSucceed(() => undefined),
      )

const assetName = /^\w[\w.-]*$/

const noSuchFile = Effect.succeed(
  HttpServerResponse.text("The dashboard has no such file. Reload the page.", { status: 404 }),
)

const remedy =
  "The dashboard's files were not found, though the API works. If this app is bundled, leave cronqueue out of the " +
  "bundle. Or ship a copy of node_modules/cronqueue/dist/dashboard, and name that folder with " +
  "`dashboard: dashboardIn(folder)`, or with `dashboardIn: folder` in cronqueue/async. In a checkout, run `npm run build`."

const noDashboard = Effect.as(Effect.logError(remedy), HttpServerResponse.text(remedy, { status: 404 }))

export const dashboardRoutes = (files: DashboardFiles) => {
  const send = Effect.fnUntraced(function* (path: string, cacheControl: string, whenMissing: typeof noSuchFile) {
    const bytes = yield* files(path)
    if (bytes === undefined) return yield* whenMissing
    const type = Option.getOrElse(Mime.getType(path), () => "application/octet-stream")
    return HttpServerResponse.uint8Array(bytes, {
      contentType: type.startsWith("text/") ? `${type}; charset=utf-8` : type,
      headers: { "cache-control": cacheControl },
    })
  })
  return Layer.mergeAll(
    HttpRouter.add("GET", "/", (request) => {
      // The page's links are relative, so its address has to end in a slash.
      const path = request.originalUrl.replace(/\?.*/, "")
      return path.endsWith("/")
        ? send("index.html", "no-cache", noDashboard)
        : Effect.succeed(HttpServerResponse.redirect(`./${path.slice(path.lastIndexOf("/") + 1)}/`))
    }),
    HttpRouter.add(
      "GET",
      "/assets/:name",
      Effect.flatMap(HttpRouter.params, ({ name = "" }) =>
        assetName.test(name) ? send(`assets/${name}`, "public, max-age=31536000, immutable", noSuchFile) : noSuchFile,
      ),
    ),
  )
}
