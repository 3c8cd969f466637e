import { Effect } from "effect"
import { breakerAfter, type BreakerState, type Evidence } from "../../domain/breaker.ts"
import { breakerOf, type BreakerRule } from "../../domain/job-definition.ts"
import { breakerWording } from "../../domain/notices.ts"
import { announce, Cronqueue } from "../cronqueue.ts"
import { json, numbers } from "../database/values.ts"
import { storeNotifications } from "../notifications/store.ts"
import type { Report } from "../queue/finish/ending.ts"

const evidenceOf = ({ outcome, details }: Report): Evidence =>
  outcome === "succeeded" ? "works" : details?.error?.class === "transient" ? "fails" : "nothing"

/** Gives the reports that met the breaker open. */
const updateBreaker = Effect.fnUntraced(function* (rule: BreakerRule, reports: ReadonlyArray<Report>) {
  const { sql } = yield* Cronqueue
  const lastError = reports.findLast((report) => evidenceOf(report) === "fails")?.details?.error?.message
  if (lastError !== undefined)
    yield* sql`insert into cronqueue.breaker (name) values (${rule.name}) on conflict do nothing`
  // A healthy dependency's row is not locked, so its successes do not queue behind each other.
  const [before] = yield* sql<BreakerState>`
    select failures, opened_at is not null as open from cronqueue.breaker
    where name = ${rule.name} and (failures > 0 or ${lastError !== undefined}) for update`
  if (before === undefined) return []

  let state = before
  const deferred = reports.filter((report) => {
    state = breakerAfter(state, evidenceOf(report), rule)
    return state.open && evidenceOf(report) === "fails"
  })
  // A probe that says nothing of the dependency is followed by another at once.
  const probeInMs = lastError === undefined ? 0 : rule.probeEveryMs
  yield* sql`
    update cronqueue.breaker
    set failures = ${state.failures}, last_error = coalesce(${json(lastError)} #>> '{}', last_error),
      opened_at = case when ${state.open} then coalesce(opened_at, cronqueue.now()) end,
      probe_at = case when ${lastError !== undefined} or probe_job_id = any(${numbers(reports.map(({ job }) => job.id))})
        then cronqueue.now() + cronqueue.ms(${probeInMs}::float8) else probe_at end
    where name = ${rule.name}`

  if (state.open !== before.open) {
    yield* announce({ _tag: "BreakerChanged", dependency: rule.name, open: state.open })
    if (state.open) {
      const wording = breakerWording(rule.name, lastError ?? "")
      yield* storeNotifications([
        {
          ...wording,
          kind: "breaker.opened",
          level: "error",
          administrators: true,
          email: true,
          data: { dependency: rule.name },
        },
      ])
    }
  }
  return deferred
})

/** Counts reports against their dependencies. A transient failure that meets an open breaker uses no attempt. */
export const applyBreakers = Effect.fnUntraced(function* (reports: ReadonlyArray<Report>) {
  const { registry } = yield* Cronqueue
  const byDependency = new Map<string, { rule: BreakerRule; reports: Array<Report> }>()
  for (const report of reports) {
    const rule = report.outcome && breakerOf(registry.types.get(report.job.type)?.options ?? {})
    if (rule === undefined) continue
    const group = byDependency.get(rule.name) ?? { rule, reports: [] }
    byDependency.set(rule.name, group)
    group.reports.push(report)
  }

  const deferrals = new Map<Report, Report>()
  for (const name of [...byDependency.keys()].toSorted()) {
    const group = byDependency.get(name)!
    for (const report of yield* updateBreaker(group.rule, group.reports)) {
      // Past the next probe, so that a job which always fails is not always the one that probes.
      const waitMs = Math.max(2 * group.rule.probeEveryMs, report.waitMs ?? 0)
      deferrals.set(report, { ...report, outcome: "deferred", waitMs })
    }
  }
  return deferrals.size === 0 ? reports : reports.map((report) => deferrals.get(report) ?? report)
})
