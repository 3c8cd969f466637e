import { Effect } from "effect"
import { Cronqueue } from "../../../services/cronqueue.ts"
import { statusText } from "../../../services/operations/status-text.ts"
import { Unavailable } from "../api/errors.ts"
import { CronApi, ProbesApi } from "../api/probes.ts"
import { implement } from "../endpoint/implement.ts"
import { prometheusText } from "./prometheus.ts"
import { runPass, servedStatus } from "./pass.ts"

export const cronApi = implement(CronApi, {
  tick: ({ query }) => runPass(query),
  tickByPost: ({ query }) => runPass(query),
  status: ({ query, request }) => {
    const format = query.format ?? (request.headers["accept"]?.startsWith("application/json") ? "json" : "text")
    return Effect.map(servedStatus, (status) => (format === "json" ? status : `${statusText(status)}\n`))
  },
})

export const probesApi = implement(ProbesApi, {
  healthz: () => Effect.succeed("ok\n"),
  readyz: () =>
    Cronqueue.use(({ sql }) => sql`select from cronqueue.switch limit 1`).pipe(
      Effect.timeout("2 seconds"),
      Effect.mapBoth({
        onSuccess: () => "ok\n",
        onFailure: () => new Unavailable({ message: "The database is not answering." }),
      }),
    ),
  metrics: () => prometheusText,
})
