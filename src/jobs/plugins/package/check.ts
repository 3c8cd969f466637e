import { Clock, Effect, Result, Schema } from "effect"
import { outlineJson } from "../../../cli.ts"
import { messageOf } from "../../../index.ts"
import { branding, defaultAppUrl } from "../shared/branding.ts"
import { type Fault, PackageRefused } from "../shared/errors.ts"
import { settings } from "../shared/settings.ts"
import { checkManifest, type Manifest } from "./manifest.ts"
import { jobsModuleOf, type PackageFiles, textOf } from "./read.ts"
import { Template } from "./templates.ts"

const maxManifestBytes = 256 * 1024

/** A file of `migrations/`. */
export interface Migration {
  readonly filename: string
  readonly sql: string
}

/** A package with no faults. */
export interface Package {
  readonly manifest: Manifest
  readonly files: PackageFiles
  readonly migrations: ReadonlyArray<Migration>
  readonly templates: ReadonlyMap<string, Template>
  readonly warnings: ReadonlyArray<Fault>
}

const reading = <A>(place: string, content: Uint8Array, parse: (text: string) => A): Result.Result<A, Fault> =>
  Result.try({ try: () => textOf(content), catch: () => "is not UTF-8 text. Save it as UTF-8." }).pipe(
    Result.flatMap((text) => Result.try({ try: () => parse(text), catch: (e) => messageOf(e).replace(/\s+/g, " ") })),
    Result.mapError((problem) => ({ place, problem })),
  )

const parseJson = (text: string): unknown => {
  const outline = outlineJson(Buffer.from(text))
  if (Result.isFailure(outline)) throw new Error(outline.failure.message)
  try {
    return JSON.parse(text)
  } catch (error) {
    const reason = messageOf(error).replace(
      /at position (\d+).*/,
      (_, at: string) => `on line ${text.slice(0, Number(at)).split("\n").length}`,
    )
    throw new Error(`is not valid JSON: ${reason}.`)
  }
}

const matching = (files: PackageFiles, pattern: RegExp) =>
  [...files.keys()].sort().flatMap((path) => {
    const [name, content] = [pattern.exec(path)?.[1], files.get(path)]
    return name === undefined || content === undefined ? [] : [{ path, name, content }]
  })

const readMigrations = (files: PackageFiles) =>
  matching(files, /^migrations\/([^/]+\.sql)$/).map(({ path, name, content }) =>
    reading(path, content, (sql): Migration => {
      if (sql.trim() === "") throw new Error("is empty. Write the migration, or remove the file.")
      return { filename: name, sql }
    }),
  )

const readTemplates = (files: PackageFiles) =>
  matching(files, /^email-templates\/([^/]+)\.json$/).map(({ path, name, content }) =>
    reading(path, content, (text) => [name, Schema.decodeUnknownSync(Template)(parseJson(text))] as const),
  )

const successes = <A>(results: ReadonlyArray<Result.Result<A, Fault>>) =>
  results.filter(Result.isSuccess).map(({ success }) => success)
const failures = (results: ReadonlyArray<Result.Result<unknown, Fault>>) =>
  results.filter(Result.isFailure).map(({ failure }) => failure)

/** A package's usable e-mail templates, by name. */
export const templatesOf = (files: PackageFiles) => new Map(successes(readTemplates(files)))

const readManifest = (files: PackageFiles): Result.Result<unknown, Fault> => {
  const place = "manifest.json"
  const content = files.get(place)
  if (content !== undefined && content.length <= maxManifestBytes) return reading(place, content, parseJson)
  if (content !== undefined)
    return Result.fail({ place, problem: `is over the limit of ${maxManifestBytes / 1024} KiB.` })
  const wrapped = [...files.keys()].find((path) => /^[^/]+\/manifest\.json$/.test(path))
  const hint = wrapped ? `Found ${wrapped}: pack the folder's content, not the folder.` : "Is this a plugin?"
  return Result.fail({ place, problem: `is missing from the top of the package. ${hint}` })
}

const foldersOf = (files: PackageFiles) =>
  new Set([...files.keys()].flatMap((path) => Array.from(path.matchAll(/\//g), ({ index }) => path.slice(0, index))))

/** Checks a package without running any of it, and refuses it with every fault. */
export const checkPackage = Effect.fnUntraced(function* (files: PackageFiles) {
  const { zone } = yield* Effect.orDie(settings)
  const now = yield* Clock.currentTimeMillis
  const json = readManifest(files)
  const report = Result.isSuccess(json) ? checkManifest(json.success, { zone, now }) : undefined
  const [migrations, templates] = [readMigrations(files), readTemplates(files)]

  const faults = [...(report?.faults ?? []), ...failures([json, ...migrations])]
  for (const folder of foldersOf(files)) {
    if (files.has(folder)) faults.push({ place: folder, problem: "is both a file and a folder." })
  }
  if (report?.declaresJobs && jobsModuleOf(files) === undefined) {
    faults.push({ place: "server/jobs", problem: "is missing. Put the handlers in server/jobs.js or server/jobs.ts." })
  }
  if (report?.manifest === undefined || faults.length > 0) return yield* new PackageRefused({ faults })

  const { manifest } = report
  const ownsSchema = manifest.permissions.includes("database")
  const warnings = [...report.warnings, ...failures(templates)]
  if (!ownsSchema && migrations.length > 0) {
    warnings.push({ place: "migrations", problem: 'will not run without the "database" permission.' })
  }
  const linking = successes(templates).find(([, { locales }]) => JSON.stringify(locales).includes("{{appUrl}}"))
  if (linking !== undefined && (yield* branding).chosen["appUrl"] === undefined) {
    const problem = `uses {{appUrl}}, which is ${defaultAppUrl} until you set APP_URL.`
    warnings.push({ place: `email-templates/${linking[0]}.json`, problem })
  }
  return {
    manifest,
    files,
    migrations: ownsSchema ? successes(migrations) : [],
    templates: new Map(successes(templates)),
    warnings,
  } satisfies Package as Package
})
