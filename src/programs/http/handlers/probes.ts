import { Effect } from "effect"
import { statusText } from "../../../services/operations/status-text.ts"
import { Unavailable } from "../api/errors.ts"
import { CronApi, ProbesApi } from "../api/probes.ts"
import { implement } from "../endpoint/implement.ts"
import { Mount } from "../endpoint/mount.ts"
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
    Mount.use(({ whyNotReady }) =>
      Effect.flatMap(whyNotReady, (message) => (message ? new Unavailable({ message }) : Effect.succeed("ok\n"))),
    ),
  metrics: () => prometheusText,
})
