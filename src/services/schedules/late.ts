import { Array as Arr, Effect, Result } from "effect"
import { scheduleName } from "../../domain/schedules/entry.ts"
import { nextSlot, type Timing } from "../../domain/schedules/timing.ts"
import { DAY, HOUR } from "../../domain/schedules/zone.ts"
import { Cronqueue } from "../cronqueue.ts"
import { interval } from "../database/values.ts"
import { finding, sentences, someNames, type Words } from "../operations/views/finding.ts"
import { timeText } from "../operations/views/reasons.ts"

/** A schedule that is on, and may have gone too long without a success. */
interface Candidate {
  readonly id: number
  readonly source: string
  readonly key: string
  readonly type: string
  /** What a Hungarian reader knows it and its type by. Those who read English are given names that commands take. */
  readonly title: string
  readonly typeTitle: string
  readonly timing: Timing
  readonly succeededAt: Date | null
  /** Its last success, or when it was made or was last off if that is later. */
  readonly since: Date
  /** Its first slot since then. Null where `expectWithin` decides. */
  readonly firstOwed: Date | null
  readonly hasExpectation: boolean
  /** It has failed so many times in a row that administrators have been notified of that. */
  readonly failuresNotified: boolean
  /** What an operator has done to hold its jobs. */
  readonly heldBy: keyof typeof holds | null
  readonly now: Date
}

const holds = {
  engine: { en: "The engine is switched off.", hu: "A motor ki van kapcsolva." },
  switch: { en: "The job type's switch is off.", hu: "A feladattípus kapcsolója ki van kapcsolva." },
  type: { en: "The job type is paused.", hu: "A feladattípus szünetel." },
  tenant: { en: "The tenant is paused.", hu: "Az ügyfél szünetel." },
} satisfies Record<string, Words>

/** The time that the last chance gets to succeed, with its retries. */
const graceMs = HOUR

const readCandidates = (onlyId: number | undefined) =>
  Cronqueue.use(
    ({ sql }) => sql<Candidate>`
      with engine as (
        select bool_or(enabled = (name = 'maintenance')) as is_off from cronqueue.switch where name in ('master', 'maintenance')),
      quiet as materialized (
        select s.id, source, key, type, tenant, timing, next_at, succeeded_at, failures, baseline, expected
        from cronqueue.schedule s left join (
            -- A row that an earlier release wrote has only the slot of its last success.
            select schedule_id, max(failures) as failures,
              max(coalesce(succeeded_at, case when outcome = 'succeeded' then finished_at else succeeded_slot end)) as succeeded_at
            from cronqueue.schedule_result group by schedule_id) r on r.schedule_id = s.id,
          lateral (select greatest(succeeded_at, s.created_at, (timing ->> 'from')::timestamptz) as baseline,
            (options ->> 'expectWithinSeconds')::float8 * interval '1 second' as expected) given
        where ${onlyId === undefined ? sql`true` : sql`s.id = ${onlyId}`}
          and active and paused_at is null and retired_at is null and isfinite(next_at)
          and baseline < (select cronqueue.now()) - coalesce(expected, ${interval(graceMs)})
          and (expected is not null or last_slot > baseline or next_at < (select cronqueue.now())))
      select s.id::float8, source, key, type, timing, succeeded_at as "succeededAt", since, expected is not null as "hasExpectation",
        cronqueue.subject(cronqueue.schedule_title('hu', s.id), s.tenant) as title,
        coalesce(cronqueue.title_in('hu', s.type), s.type) as "typeTitle",
        coalesce(failures, 0) >= cronqueue.failures_that_notify() as "failuresNotified",
        hold.held_by as "heldBy", cronqueue.now() as now,
        case when expected is null then least(next_at, (
          select first_slot from cronqueue.ledger where schedule_id = s.id and first_slot > since
            -- A slot of an empty group ran without a job, and owes no success.
            and (outcome in ('queued', 'missed', 'overlap', 'expired') or job_id is not null)
          order by first_slot limit 1)) end as "firstOwed"
      from quiet s
        left join cronqueue.job_type t on t.name = s.type
        left join cronqueue.switch w on w.name = t.switch,
        lateral (select case when (table engine) then 'engine' when not w.enabled then 'switch'
          when s.type in (select name from cronqueue.pause where kind = 'type') then 'type'
          when s.tenant in (select name from cronqueue.pause where kind = 'tenant') then 'tenant' end as held_by) hold,
        lateral (select greatest(baseline, (
          select last_slot from cronqueue.ledger where schedule_id = s.id
            and (outcome in ('inactive', 'switched_off') or outcome <> 'ran' and cause ->> 'code' in ('master_off', 'maintenance', 'source_inactive'))
            and first_slot >= coalesce((select max(first_slot) from cronqueue.ledger where schedule_id = s.id and first_slot <= baseline), baseline)
          order by first_slot desc limit 1)) as since offset 0) counted
      where case when expected is not null then since < cronqueue.now() - expected
        -- A switch that is off makes no jobs at all, and a job in its first run is only slow.
        else coalesce(hold.held_by not in ('engine', 'switch'), true) and not (coalesce(failures, 0) = 0
          and exists (select from cronqueue.job where schedule_id = s.id and state = 'running' and attempts = 1 and run = 1 offset 0)) end
      order by since, s.id`,
  )

/** Without `expectWithin`, a slot that did not succeed may be made good by the next one, if that comes within a day. */
const isLate = ({ firstOwed, timing, now }: Candidate) => {
  if (firstOwed === null) return true
  const owed = firstOwed.getTime()
  const next = Result.getOrElse(
    Result.try(() => nextSlot(timing, owed)),
    () => Infinity,
  )
  return now.getTime() > Math.min(next, owed + DAY) + graceMs
}

/** An operator who has paused something knows that it does not run, unless the entry itself asks to hear of it. */
const isFault = ({ heldBy, hasExpectation }: Candidate) => heldBy === null || hasExpectation

const describe = (schedules: Arr.NonEmptyReadonlyArray<Candidate>) => {
  const [first] = schedules
  const { type, title, typeTitle, succeededAt, since, heldBy } = first
  const name = scheduleName(first)
  const names = someNames(schedules.map(scheduleName))
  const last = succeededAt && timeText(succeededAt)
  const one = last
    ? {
        en: `The schedule "${name}" has not succeeded since ${last}.`,
        hu: `A(z) "${title}" ütemezés ${last} óta nem futott le sikeresen.`,
      }
    : {
        en: `The schedule "${name}" has never succeeded.`,
        hu: `A(z) "${title}" ütemezés még egyszer sem futott le sikeresen.`,
      }
  const several = {
    en: `${schedules.length} schedules of type "${type}" have stopped succeeding: ${names.en}.`,
    hu: `${schedules.length} ütemezés (típus: "${typeTitle}") régóta nem futott le sikeresen: ${someNames(schedules.map((schedule) => schedule.title)).hu}.`,
  }
  const unnotified = schedules.filter(({ failuresNotified }) => !failuresNotified).length
  const isHeldAlike = heldBy !== null && schedules.every((schedule) => schedule.heldBy === heldBy)
  return finding(
    isFault(first) ? "schedule_late" : "schedule_held",
    sentences(schedules.length === 1 ? one : several, isHeldAlike && holds[heldBy]),
    isHeldAlike
      ? {
          en: "Lift that hold, or pause the schedule itself.",
          hu: "Oldja fel ezt, vagy kapcsolja ki magát az ütemezést.",
        }
      : {
          en: `The ledger of schedule ${first.id} says what became of its slots. If such a gap is normal, set a longer \`expectWithin\`.`,
          hu: "Az ütemezés oldalán látható, mi lett az időpontjaival. Ha ennyi szünet rendben van, adjon meg hosszabb `expectWithin` értéket.",
        },
    { type, name, nameInHungarian: title, scheduleId: first.id, since, count: schedules.length, unnotified },
  )
}

/** The schedules that have stopped succeeding, or just this one. Those of one job type make one finding. */
export const lateSchedules = Effect.fnUntraced(function* (onlyId?: number) {
  const late = (yield* readCandidates(onlyId)).filter(isLate)
  const byType = (schedules: ReadonlyArray<Candidate>) =>
    Object.values(Arr.groupBy(schedules, ({ type }) => `type ${type}`)).map(describe)
  return { problems: byType(late.filter(isFault)), warnings: byType(late.filter((schedule) => !isFault(schedule))) }
})
