import { Duration, Effect } from "effect"
import { Cronqueue } from "../../services/cronqueue.ts"
import { type Agenda, fireDue, readAgenda, releaseIdle } from "../../services/schedules/due.ts"
import { readSources } from "../../services/schedules/read-source.ts"
import { type RegisteredSource, SourceKind, sourcesIn } from "../../services/schedules/registered-source.ts"
import type { EngineStep } from "./step.ts"

/** A slot that is still due is being fired by another instance, which may yet fail. */
const CONTENDED_MS = 100
/** A job that ends just as a slot is queued behind it does not see that slot. */
const BACKLOG_POLL_MS = 2000
/** Schedules that fall due as fast as they fire must not keep a pass from its other steps. */
const LONGEST_RUN_MS = 20_000

/** After an outage a source may have dropped or changed an entry, and its slots must not fire as they were. */
const isOverdue = ({ isConstant, everyMs }: RegisteredSource, readAt: number | null, now: number) =>
  readAt === null || (!isConstant && now - readAt > 2 * everyMs)

/** Does one round of what is due, and says whether anything was. */
const work = Effect.fnUntraced(function* ({ now, sources, backlog }: Agenda) {
  const { registry } = yield* Cronqueue
  const overdue: Array<RegisteredSource> = []
  let done = 0
  for (const { name, nextAt, readAt } of sources) {
    if (nextAt === null || nextAt > now) continue
    const source = registry.all(SourceKind).get(name)
    if (source !== undefined && isOverdue(source, readAt, now)) overdue.push(source)
    else done += yield* fireDue(name)
  }
  // A slow source is waited for only once nothing else is due.
  if (done === 0 && overdue.length > 0) {
    yield* readSources(overdue, true)
    for (const { name } of overdue) yield* fireDue(name)
    return true
  }
  const idle = backlog.filter((schedule) => schedule.idle).map(({ id }) => id)
  return done + (idle.length > 0 ? yield* releaseIdle(idle) : 0) > 0
})

const timeToNext = ({ now, sources, backlog }: Agenda, polls: boolean) => {
  const waits = sources.flatMap(({ nextAt }) => (nextAt === null ? [] : nextAt > now ? nextAt - now : CONTENDED_MS))
  if (backlog.some(({ idle }) => idle)) waits.push(CONTENDED_MS)
  if (backlog.length > 0 && polls) waits.push(BACKLOG_POLL_MS)
  return waits.length === 0 ? undefined : Duration.millis(Math.ceil(Math.min(...waits)))
}

/** Turns due slots into jobs, for the sources that this instance declares and for schedules made at run time. */
export const dueSlots: EngineStep = {
  name: "due slots",
  wakeOn: ["Poll", "SchedulesChanged", "SwitchesChanged"],
  run: Effect.gen(function* () {
    const { registry, settings } = yield* Cronqueue
    let agenda = yield* readAgenda(sourcesIn(registry))
    const deadline = agenda.now + LONGEST_RUN_MS
    while (agenda.now < deadline && (yield* work(agenda))) agenda = yield* readAgenda(sourcesIn(registry))
    return timeToNext(agenda, settings.polls)
  }),
}
