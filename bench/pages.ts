import { setTimeout as sleep } from "node:timers/promises"
import type { Scenario, Trial } from "./scenario.ts"
import { built } from "./support/built.ts"
import { query } from "./support/database.ts"
import { median, sum } from "./support/statistics.ts"
import { now } from "./support/time.ts"

const types = 10
const tenants = 500
const pollMs = 2000

/** A month of history and a backlog, with one type and one tenant that are rare in both. */
async function load(url: string, finished: number, waiting: number) {
  const type = `case when n % 100000 = 7 then 'type_${types}' else 'type_' || n % ${types} end`
  const tenant = `case when n % 100000 = 9 then 'rare' else 'tenant_' || n / ${types} % ${tenants} end`
  await Promise.all([
    query(
      url,
      `insert into cronqueue.history
         (id, created_at, run_at, started_at, finished_at, run, attempts, worker_id, priority, outcome, type, tenant, payload, details)
       select n, at, at, at + interval '40 ms', at + interval '100 ms', 1, 1, n / 7 % 2, 0,
         case when n % 47 = 0 then 'failed' when n % 997 = 0 then 'cancelled' else 'succeeded' end, ${type}, ${tenant},
         jsonb_build_object('n', n),
         case when n % 47 = 0 then '{"error":{"class":"transient","tag":"Down","message":"The service is down."}}'::jsonb end
       from generate_series(1, ${finished}) n, lateral (select now() - interval '29 days' * (1 - n / ${finished}.0) as at) t;
       insert into cronqueue.minute_total
       select date_trunc('minute', finished_at), type, worker_id, count(*) filter (where outcome = 'succeeded'),
         count(*) filter (where outcome = 'failed'), 0, count(*) * 40, count(*) * 60
       from cronqueue.history group by 1, 2, 3 order by 1`,
    ),
    query(
      url,
      `insert into cronqueue.job (id, created_at, run_at, state, priority, type, tenant, payload)
       select ${finished} + n, now(), now() + case when later then interval '1 day' else interval '-1 hour' end,
         case when later then 'scheduled' else 'ready' end::cronqueue.job_state, 0, ${type}, ${tenant}, jsonb_build_object('n', n)
       from generate_series(1, ${waiting}) n, lateral (select n % 11 = 0 as later) l;
       select setval('cronqueue.job_id', ${finished + waiting})`,
    ),
  ])
  await query(url, "vacuum analyze")
  await query(url, "checkpoint")
}

async function startServer(trial: Trial, url: string) {
  const { Effect, Layer, Logger, ManagedRuntime } = await import("effect")
  const { HttpServer } = await import("effect/http")
  const { Database, Engine, Job, Switches } = await built()
  const { Http } = await built<typeof import("../src/http.ts")>("http.js")

  let runs = 0
  const handlers = Array.from({ length: types + 1 }, (_, n) =>
    Job.make(`type_${n}`).toLayer(() =>
      Effect.sync(() => {
        runs++
      }),
    ),
  )
  const runtime = ManagedRuntime.make(
    Http.serve({ port: 0, access: {} }).pipe(
      Layer.provideMerge(Engine.layer(Layer.mergeAll(Layer.empty, ...handlers))),
      Layer.provide(Database.postgres(url)),
      Layer.provide(Layer.succeed(Logger.LogToStderr, true)),
    ),
  )
  trial.defer(() => runtime.dispose())
  const origin = await runtime.runPromise(HttpServer.addressFormattedWith(Effect.succeed))
  return {
    runs: () => runs,
    setMaster: (on: boolean) => runtime.runPromise(Switches.set("master", on)),
    /** Makes a page's requests together, as a browser does, and gives the time until the last has been read. */
    open: async (paths: readonly string[]) => {
      const start = now()
      await Promise.all(
        paths.map(async (path) => {
          const response = await fetch(origin + (path.startsWith("/") ? path : `/api/v1/${path}`))
          const body = await response.text()
          if (!response.ok) throw new Error(`${path} answered ${response.status}: ${body}`)
        }),
      )
      return now() - start
    },
  }
}

const overview = (range: string) => ["overview", "status", `overview/chart?range=${range}`, "notifications/unread"]
const jobs = (filter: string) => [`jobs?brief=true&${filter}`, "overview/counts"]

const pagesFor = (finished: number): Record<string, readonly string[]> => ({
  status: ["/cron/status"],
  metrics: ["/metrics"],
  overview: overview("1h"),
  "overview of 7 days": overview("7d"),
  "all jobs": [...jobs(""), "types", "tenants"],
  "jobs, a million rows in": jobs(`cursor=${Math.round(finished / 2)}`),
  "failed jobs": jobs("state=failed"),
  "failed jobs of one type and tenant": jobs("state=failed&type=type_3&tenant=tenant_77"),
  "running jobs": jobs("state=running"),
  "jobs of a rare type": jobs(`type=type_${types}`),
  "jobs of a rare tenant": jobs("tenant=rare"),
  "a search that finds nothing": jobs("search=nowhere"),
  "one job": [`jobs/${finished + 1}`, `jobs/${finished + 1}/why`, `jobs?parent=${finished + 1}`],
  "batches, inbox and audit log": ["batches", "notifications", "audit"],
})

export const pages: Scenario = {
  name: "pages",
  title: "The dashboard and status on a large database",
  method:
    "2 million rows of history and 1 million waiting jobs. A page's time is that of all its requests made together, " +
    "the median of five. The backlog is then drained while the overview is polled every 2 seconds in half of the periods.",
  rounds: 1,
  optional: true,
  async measure(trial) {
    const url = await trial.database()
    const [finished, waiting] = [trial.size(2_000_000), trial.size(1_000_000)]
    const server = await startServer(trial, url)
    await server.setMaster(false)
    await load(url, finished, waiting)

    const figures: Record<string, number> = {}
    for (const [page, paths] of Object.entries(pagesFor(finished))) {
      const times = []
      for (let round = 0; round < 5; round++) times.push(await server.open(paths))
      figures[`${page} (ms)`] = median(times)
    }

    await server.setMaster(true)
    await sleep(pollMs)
    const rates = { open: [] as number[], closed: [] as number[] }
    // This order cancels out a drain that speeds up or slows down as it goes.
    for (const period of Array.from({ length: 3 }, () => ["closed", "open", "open", "closed"] as const).flat()) {
      const [start, before] = [now(), server.runs()]
      await Promise.all([sleep(pollMs), period === "open" && server.open(overview("1h"))])
      if (server.runs() > waiting * 0.9) break
      rates[period].push(((server.runs() - before) / (now() - start)) * 1000)
    }
    const mean = (values: readonly number[]) => sum(values) / values.length
    return {
      ...figures,
      "drain with no dashboard (jobs/s)": mean(rates.closed),
      "drain with the overview open (jobs/s)": mean(rates.open),
      "cost of an open dashboard (%)": (1 - mean(rates.open) / mean(rates.closed)) * 100,
    }
  },
}
