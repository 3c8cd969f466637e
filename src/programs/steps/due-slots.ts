import { Duration, Effect, FiberMap } from "effect"
import { Cronqueue } from "../../services/cronqueue.ts"
import { type Agenda, fireDue, readAgenda, releaseIdle } from "../../services/schedules/due.ts"
import { InPass } from "../../services/schedules/in-pass.ts"
import { readSources } from "../../services/schedules/read-source.ts"
import { type RegisteredSource, SourceKind, sourcesIn } from "../../services/schedules/registered-source.ts"
import type { EngineStep } from "./step.ts"

/** A slot that is still due is being fired by another instance, which may yet fail. */
const CONTENDED_MS = 100
/** A job that ends just as a slot is queued behind it does not see that slot. */
const BACKLOG_POLL_MS = 2000
/** Schedules that fall due as fast as they fire must not keep the other steps from running. */
const LONGEST_RUN_MS = 10_000
/** How far past its period a source's last read may be before its slots wait for a new one. */
const READ_SLACK_MS = 60_000

type Reading = FiberMap.FiberMap<string>

/** After an outage a source may have dropped or changed an entry, and its slots must not fire as they were. */
const isOverdue = ({ isConstant, everyMs }: RegisteredSource, readAt: number | null, now: number) =>
  readAt === null || (!isConstant && now - readAt > everyMs + READ_SLACK_MS)

/** Does one round of what is due, and says whether another is needed. */
const work = Effect.fnUntraced(function* ({ now, sources, backlog }: Agenda, reading: Reading) {
  const { registry, bus } = yield* Cronqueue
  const inPass = yield* InPass
  const overdue: Array<RegisteredSource> = []
  let done = 0
  for (const { name, nextAt, readAt } of sources) {
    if (nextAt === null || nextAt > now) continue
    const source = registry.all(SourceKind).get(name)
    if (source !== undefined && isOverdue(source, readAt, now)) overdue.push(source)
    else done += yield* fireDue(name)
  }
  if (inPass) yield* readSources(overdue, true)
  for (const source of overdue) {
    // Under serve a slow source is read aside, so that it holds up only its own slots.
    const read = Effect.andThen(readSources([source], true), bus.publish({ _tag: "SchedulesChanged" }))
    if (inPass) done += yield* fireDue(source.name)
    else yield* FiberMap.run(reading, source.name, read, { onlyIfMissing: true })
  }
  const idle = backlog.filter((schedule) => schedule.idle).map(({ id }) => id)
  return done + (idle.length > 0 ? yield* releaseIdle(idle) : 0) > 0
})

const timeToNext = ({ now, sources, backlog }: Agenda, reading: Reading, polls: boolean) => {
  const waits = sources.flatMap(({ name, nextAt }) => {
    if (nextAt === null) return []
    return nextAt > now ? nextAt - now : FiberMap.hasUnsafe(reading, name) ? [] : CONTENDED_MS
  })
  if (backlog.some(({ idle }) => idle)) waits.push(CONTENDED_MS)
  if (backlog.length > 0 && polls) waits.push(BACKLOG_POLL_MS)
  return waits.length === 0 ? undefined : Duration.millis(Math.ceil(Math.min(...waits)))
}

/** Turns due slots into jobs, for the sources that this instance declares and for schedules made at run time. */
export const makeDueSlots = Effect.map(FiberMap.make<string>(), (reading): EngineStep => ({
  name: "due slots",
  wakeOn: ["Poll", "SchedulesChanged", "SwitchesChanged"],
  run: Effect.gen(function* () {
    const { registry, settings } = yield* Cronqueue
    let agenda = yield* readAgenda(sourcesIn(registry))
    const deadline = agenda.now + LONGEST_RUN_MS
    while (agenda.now < deadline && (yield* work(agenda, reading))) agenda = yield* readAgenda(sourcesIn(registry))
    return timeToNext(agenda, reading, settings.polls)
  }),
}))
