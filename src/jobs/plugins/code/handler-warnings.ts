import { Effect } from "effect"
import { messageOf } from "../../../index.ts"
import type { Fault } from "../shared/errors.ts"
import { openCode } from "./modules.ts"
import { containing } from "./strays.ts"
import type { Package } from "../package/check.ts"

const loadSeconds = 20

/** Loads the jobs module and warns of each handler that it does not export. This runs the module's top level. */
export const handlerWarnings = Effect.fnUntraced(function* ({ manifest, files }: Package) {
  const warnings: Array<Fault> = []
  const code = yield* openCode(files)
  const warn = (problem: string) => void warnings.push({ place: "server/jobs", problem })
  const look = async () => {
    for (const [index, { handler }] of manifest.scheduledJobs.entries()) {
      if ((await code.find(handler)) !== undefined) continue
      const problem = `${code.entry} exports no function "${handler}", so this job's runs will fail.`
      warnings.push({ place: `scheduledJobs[${index}].handler`, problem })
    }
  }
  const onStray = (error: unknown) => warn(`left an error uncaught while loading: ${messageOf(error)}`)
  yield* Effect.tryPromise({ try: () => containing(onStray, look), catch: messageOf }).pipe(
    Effect.timeoutOrElse({
      duration: loadSeconds * 1000,
      orElse: () => Effect.fail(`did not load in ${loadSeconds} s.`),
    }),
    Effect.catch((problem) => Effect.sync(() => warn(problem))),
  )
  return [...warnings]
}, Effect.scoped)
