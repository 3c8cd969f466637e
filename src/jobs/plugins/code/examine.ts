import { Effect } from "effect"
import { messageOf } from "../../../index.ts"
import { type Fault, PackageRefused } from "../shared/errors.ts"
import { BrokenCode, openCode } from "./modules.ts"
import { containing } from "./strays.ts"
import type { Package } from "../package/check.ts"

const loadSeconds = 20
const place = "server/jobs"

/**
 * Loads the jobs module, which runs its top level, and gives warnings of what may fail later.
 *
 * Code that can load nowhere is refused. An error that the plugin throws by itself is only a warning, because it may
 * come from a variable that is set where the jobs run and not here.
 */
export const examineCode = Effect.fnUntraced(function* ({ manifest, files }: Package) {
  if (manifest.scheduledJobs.length === 0) return []
  const warnings: Array<Fault> = []
  const code = yield* openCode(files)
  const warn = (problem: string) => void warnings.push({ place, problem })
  const look = async () => {
    for (const [index, { handler }] of manifest.scheduledJobs.entries()) {
      if ((await code.find(handler)) !== undefined) continue
      const problem = `${code.entry} exports no function "${handler}", so this job's runs will fail.`
      warnings.push({ place: `scheduledJobs[${index}].handler`, problem })
    }
    warnings.push(...(await code.missingImports()))
  }
  const onStray = (error: unknown) => warn(`left an error uncaught while loading: ${messageOf(error)}`)
  yield* Effect.tryPromise({ try: () => containing(onStray, look), catch: (error) => error }).pipe(
    Effect.timeoutOrElse({
      duration: loadSeconds * 1000,
      orElse: () => Effect.fail(`did not load in ${loadSeconds} s.`),
    }),
    Effect.catch((error) =>
      error instanceof BrokenCode
        ? Effect.fail(PackageRefused.at(place, error.message))
        : Effect.sync(() => warn(messageOf(error))),
    ),
  )
  return [...warnings]
}, Effect.scoped)
