import { Effect, Struct } from "effect"
import { Cronqueue } from "../cronqueue.ts"
import { cancelReason } from "../queue/finish/cancel.ts"
import { type Fleet, readFleet } from "./fleet.ts"
import { getJob } from "./job-detail.ts"
import { retryableByHand } from "./job-types.ts"
import {
  addHandler,
  breakerOpen,
  inMaintenance,
  masterOff,
  outcomesSetAside,
  plural,
  inHungarian,
  reason,
  startEngine,
  timeText,
  workerSilent,
} from "./views/reasons.ts"
import { clockWentBack, isInFuture } from "./views/clock.ts"
import type { JobDetail } from "./views/jobs.ts"
import type { Reason, Why } from "./views/why.ts"
import { whyExecutionWaits } from "./why-execution.ts"
import { failedParentOf, haltOf, whyBlocked } from "./why-blocked.ts"

/** A waiting job's type's settings, and how much of each limit is taken. */
interface Limits {
  readonly switch: string | null
  readonly dependency: string | null
  readonly expiresAt: Date | null
  readonly typeLimit: number | null
  readonly tenantLimit: number | null
  readonly keyLimit: number | null
  readonly typeRunning: number
  readonly tenantRunning: number
  readonly keyRunning: number
  readonly rate: string | null
  readonly rateFreeAt: Date | null
  /** Why its outcome could not be stored, if it has been set aside. */
  readonly setAsideFor: string | null
}

const readLimits = Effect.fnUntraced(function* (id: number) {
  const { sql } = yield* Cronqueue
  const [limits] = yield* sql<Limits>`
    select t.switch, t.dependency, j.expires_at as "expiresAt", t.concurrency as "typeLimit",
      t.concurrency_per_tenant as "tenantLimit", t.concurrency_per_key as "keyLimit", running.*,
      t.rate_name as rate, r.next_at as "rateFreeAt", j.live #>> '{setAside,cause}' as "setAsideFor"
    from cronqueue.job j
      left join cronqueue.job_type t on t.name = j.type
      left join cronqueue.rate r on r.name = t.rate_name
        and r.key = case t.rate_by when 'tenant' then j.tenant when 'key' then coalesce(j.limit_key, '') else '' end,
      lateral (
        select count(*)::int as "typeRunning", count(*) filter (where tenant = j.tenant)::int as "tenantRunning",
          count(*) filter (where limit_key = j.limit_key)::int as "keyRunning"
        from cronqueue.job where limited and type = j.type
      ) running
    where j.id = ${id}::bigint`
  return limits
})

const whyItEnded = (job: JobDetail, at: Date): Reason => {
  const { id, attempts, error, user, feature } = job
  const when = timeText(at)
  const retry = `\`cronqueue jobs retry ${id}\``
  const because = job.reason === null || job.reason === cancelReason ? "." : `: ${job.reason}`
  if (job.state === "succeeded") return reason("succeeded", `It succeeded at ${when}.`, null, { at })
  if (job.state === "failed") {
    const message = `It failed at ${when} after ${plural(attempts, "attempt")}: ${error}`
    return reason("failed", message, `Fix the cause, then run ${retry}.`, {
      at,
      attempts,
      error,
      errorInHungarian: inHungarian(job.localizedError),
    })
  }
  if (job.state === "expired") {
    const message = `It was due at ${timeText(job.runAt)} and had not started by the end of that day, so it expired.`
    return reason("expired", message, `To run it anyway: ${retry}.`, { at, due: job.runAt })
  }
  if (job.state === "skipped" && job.reason === "entitlement") {
    const message = `It was skipped because ${user === null ? "it has no user who is" : `user "${user}" was not`} entitled to "${feature}".`
    return reason("not_entitled", message, `Grant the entitlement, then run ${retry}.`, { user, feature })
  }
  return reason(job.state, `It was ${job.state} at ${when}${because}`, `To run it anyway: ${retry}.`, {
    at,
    reason: job.reason,
    reasonInHungarian: inHungarian(job.localizedReason),
  })
}

/** How it ended, and what that has to do with its parents or its sequence. */
const whyItIsOver = Effect.fnUntraced(function* (job: JobDetail, at: Date) {
  let ended = whyItEnded(job, at)
  if (job.state === "succeeded") return [ended]
  if ((yield* retryableByHand([job.id])).length === 0) ended = Struct.assign(ended, { remedy: null })
  // A job with a failed parent cannot be retried by itself, so the usual remedy would mislead.
  const failedParent = yield* failedParentOf(job)
  if (failedParent !== undefined)
    return job.state === "skipped" ? [failedParent] : [Struct.assign(ended, { remedy: null }), failedParent]
  const halt = yield* haltOf(job)
  return halt === undefined ? [ended] : [ended, halt]
})

function* whyItRuns(job: JobDetail, fleet: Fleet) {
  const worker = fleet.workers.find(({ id }) => id === job.workerId)
  if (job.cancelRequested) yield reason("cancelling", "It has been cancelled, and its worker is interrupting it.")
  if (worker?.suspect) yield workerSilent(worker)
  const name = worker?.name ?? String(job.workerId)
  const since = job.startedAt ?? fleet.now
  yield reason("running", `It is running on worker "${name}" since ${timeText(since)}.`, null, { worker: name, since })
}

const whyNotDue = ({ runAt: at, attempts, error, localizedError, runs }: JobDetail): Reason => {
  const outcome = runs.at(-1)?.outcome
  if (outcome === "retried") {
    const message = `Attempt ${attempts} failed, and the next is due at ${timeText(at)}. The error: ${error}`
    return reason("retrying", message, "It is retried by itself.", {
      at,
      attempts,
      error,
      errorInHungarian: inHungarian(localizedError),
    })
  }
  return outcome === "snoozed"
    ? reason("snoozed", `Its handler snoozed it until ${timeText(at)}.`, "It runs again by itself then.", { at })
    : reason("scheduled", `It is scheduled for ${timeText(at)}.`, "It runs by itself then.", { at })
}

/** What would stop the job from starting even once it is due. */
function* blocks({ type, tenant }: JobDetail, limits: Limits, fleet: Fleet) {
  if (fleet.isOn("master") === false) yield masterOff
  if (fleet.isOn("maintenance")) yield inMaintenance
  if (limits.switch !== null && fleet.isOn(limits.switch) === false) {
    const name = limits.switch
    yield reason("switch_off", `The switch "${name}" is off.`, `Run \`cronqueue switch ${name} on\`.`, { name })
  }
  if (fleet.isPaused("type", type))
    yield reason("type_paused", `The type "${type}" is paused.`, "Resume the type.", { type })
  if (fleet.isPaused("tenant", tenant)) {
    yield reason("tenant_paused", `The tenant "${tenant}" is paused.`, "Resume the tenant.", { tenant })
  }
  const breaker = fleet.breakers.find(({ name, open }) => open && name === limits.dependency)
  if (breaker) yield breakerOpen(breaker)
  if (fleet.lacksHandler(type))
    yield reason("no_handler", `No running instance has a handler for "${type}".`, addHandler, { type })
}

function* limitsReached(limits: Limits, now: Date) {
  const scopes = [
    ["type", limits.typeLimit, limits.typeRunning],
    ["tenant", limits.tenantLimit, limits.tenantRunning],
    ["key", limits.keyLimit, limits.keyRunning],
  ] as const
  for (const [scope, limit, running] of scopes) {
    if (limit === null || running < limit) continue
    const message = `Its type's concurrency limit of ${limit}${scope === "type" ? "" : ` per ${scope}`} is reached, with ${running} running.`
    yield reason("concurrency", message, "It can start when one of those ends, or when the limit is raised.", {
      scope,
      limit,
      running,
    })
  }
  const { rate: name, rateFreeAt: at } = limits
  if (at !== null && at > now) {
    const message = `The rate limit "${name}" allows no start before ${timeText(at)}.`
    yield reason("rate", message, "It starts in its turn, or sooner if the rate is raised.", { name, at })
  }
}

const whyInLine = (job: JobDetail, fleet: Fleet): Reason => {
  const workers = fleet.workersFor(job.type)
  const at = fleet.pass.heartbeatAt
  if (workers.length === 0 && at !== null) {
    const message = `It is waiting for the next pass. The last was at ${timeText(at)}.`
    return reason("next_pass", message, "Run `cronqueue tick` to start one now.", { at })
  }
  if (workers.every((worker) => worker.running >= worker.concurrency)) {
    const slots = workers.reduce((sum, worker) => sum + worker.concurrency, 0)
    const message = `It is in line, and the workers that can run it are busy: they have ${plural(slots, "slot")} in all.`
    return reason(
      "workers_busy",
      message,
      "It starts in its turn. More concurrency or more instances shorten the wait.",
      { slots },
    )
  }
  return reason("in_line", "Nothing holds it: it is in line.", "It starts in its turn.")
}

const whyItWaits = (job: JobDetail, limits: Limits, fleet: Fleet): Array<Reason> => {
  if (limits.setAsideFor !== null) return [outcomesSetAside(job.type, 1, limits.setAsideFor)]
  const { now } = fleet
  const reasons = [...blocks(job, limits, fleet)]
  if (!fleet.active) reasons.push(reason("no_engine", "No worker is running, and no pass has run lately.", startEngine))
  if (isInFuture(job.createdAt, now)) reasons.push(clockWentBack(job.createdAt))
  if (job.runAt > now) return [whyNotDue(job), ...reasons]
  if (limits.expiresAt !== null && limits.expiresAt <= now) {
    const message = `It expired at ${timeText(limits.expiresAt)} without having started, and will not run.`
    return [reason("expiring", message, "Retry it once it shows as expired.", { at: limits.expiresAt }), ...reasons]
  }
  reasons.push(...limitsReached(limits, now))
  return reasons.length > 0 ? reasons : [whyInLine(job, fleet)]
}

/** What a job is waiting for, or why it ended as it did, and what would change that. */
export const whyJob = Effect.fnUntraced(function* (id: number) {
  // Read first: a job that ends meanwhile is then seen as ended, and needs no limits.
  const limits = Number.isSafeInteger(id) ? yield* readLimits(id) : undefined
  const job = yield* getJob(id)
  const answer = (reasons: Iterable<Reason>): Why => ({ state: job.state, reasons: [...reasons] })
  if (job.finishedAt !== null) return answer(yield* whyItIsOver(job, job.finishedAt))
  const fleet = yield* readFleet
  if (job.state === "running") return answer(whyItRuns(job, fleet))
  const waits = job.runAt > fleet.now ? yield* whyExecutionWaits(job) : undefined
  if (waits) return answer([...waits, ...(limits ? blocks(job, limits, fleet) : [])])
  if (job.state === "blocked") {
    const notDue = job.runAt > fleet.now ? [whyNotDue(job)] : []
    return answer([...(yield* whyBlocked(job)), ...notDue, ...(limits ? blocks(job, limits, fleet) : [])])
  }
  return answer(limits ? whyItWaits(job, limits, fleet) : [whyInLine(job, fleet)])
})
