import { Effect } from "effect"
import { fingerprint } from "../../domain/schedules/entry.ts"
import { Cronqueue } from "../cronqueue.ts"
import { interval, json } from "../database/values.ts"
import type { Status } from "../operations/views/status.ts"
import type { Reason } from "../operations/views/why.ts"

// Status says what is wrong now. This table remembers it from one look to the next, and across instances, so that
// people hear of a problem once, when it has lasted, and once more when it is over.

/** A deploy or a restart causes problems that pass by themselves within this time. */
const lastsAtLeast = "30 seconds"
/** Over two looks, so that a problem which only one instance can see does not end at each look of the others. */
const goneAtLeast = "50 seconds"
const keptFor = "7 days"

/** One sighting of a problem. */
export interface Sighting {
  /** The same for as long as it is the same problem. */
  readonly key: string
  readonly finding: Reason
  /** When it began, if that is known. */
  readonly since: unknown
  /** When it was last so. Default: now. */
  readonly at?: Date | undefined
}

/** Counts, times and ids change while a problem stays the same. */
export const withoutNumbers = (text: string) => text.replaceAll(/\b[\da-f-]{8,}\b|\d+/gi, "#")

/** The facts that tell two problems with one code apart. A code that is not here has only one problem at a time. */
const namedBy: Readonly<Record<string, string>> = {
  no_handler: "type",
  set_aside: "type",
  sequences_halted: "type",
  schedule_late: "type",
  schedule_held: "type",
  step_failing: "name",
  source_failing: "name",
  entry_invalid: "name",
  breaker_open: "name",
  alerts_failing: "name",
}

const keyOf = ({ code, facts, message }: Reason) => {
  if (code === "section") return `section ${facts["name"]} ${fingerprint(withoutNumbers(message))}`
  const fact = namedBy[code]
  return fact === undefined ? code : `${code} ${facts[fact]}`
}

/** Its problems, and the one warning that people are told of: a pause may have been forgotten. */
export const sightingsIn = ({ problems, warnings }: Status): Array<Sighting> =>
  [...problems, ...warnings.filter(({ code }) => code === "schedule_held")].map((finding) => ({
    key: keyOf(finding),
    finding,
    since: finding.facts["since"],
  }))

/** Notes what has been seen, and raises what has lasted. One that has doubled in size is raised again, once an hour at most. */
export const noteSightings = Effect.fnUntraced(function* (sightings: ReadonlyArray<Sighting>) {
  const { sql } = yield* Cronqueue
  if (sightings.length === 0) return
  const size = sql`coalesce((finding #>> '{facts,count}')::int, 1)`
  yield* sql`
    insert into cronqueue.problem as p (key, finding, first_seen_at, seen_at)
    select distinct on (key) key, finding, least(since, cronqueue.now()), least(at, cronqueue.now())
    from jsonb_to_recordset(${json(sightings)}) seen(key text, finding jsonb, since timestamptz, at timestamptz) order by key
    on conflict (key) do update
    set finding = excluded.finding, seen_at = excluded.seen_at, ended_at = null,
      first_seen_at = case when p.ended_at is null then least(p.first_seen_at, excluded.first_seen_at) else excluded.first_seen_at end,
      raised_at = case when p.ended_at is null then p.raised_at end
    where excluded.seen_at > p.seen_at or p.seen_at > cronqueue.future()`
  yield* sql`
    update cronqueue.problem set raised_at = cronqueue.now(), raised_size = ${size}, told = case when raised_at is null then told else '{}' end
    where key in (select jsonb_array_elements_text(${json(sightings.map(({ key }) => key))})) and ended_at is null
      and case when raised_at is null then first_seen_at <= cronqueue.now() - ${interval(lastsAtLeast)}
        else ${size} >= 2 * raised_size and raised_at <= cronqueue.now() - interval '1 hour' end`
})

/** Ends the problems of status that no instance sees any more. Failures end by their own rule. */
export const endUnseen = Cronqueue.use(({ sql }) =>
  Effect.asVoid(sql`
    with forgotten as (delete from cronqueue.problem where seen_at < cronqueue.now() - ${interval(keptFor)} and (ended_at is not null or finding ->> 'code' = 'failures'))
    update cronqueue.problem set ended_at = cronqueue.now()
    where ended_at is null and finding ->> 'code' <> 'failures'
      and seen_at not between cronqueue.now() - ${interval(goneAtLeast)} and cronqueue.future()`),
)

/** A problem that a channel has yet to hear of, or whose end it has. */
export interface News {
  readonly key: string
  readonly finding: Reason
  readonly isOver: boolean
}

export const readNews = (channel: string) =>
  Cronqueue.use(
    ({ sql }) => sql<News>`
      select key, finding, ended_at is not null as "isOver" from cronqueue.problem
      where case when ended_at is null then raised_at is not null and ${channel} <> all(told) else ${channel} = any(told) end
      order by finding ->> 'code' = 'failures', first_seen_at, key limit 200`,
  )

export const markTold = (channel: string, news: ReadonlyArray<News>) =>
  Cronqueue.use(({ sql }) =>
    Effect.asVoid(sql`
      update cronqueue.problem p
      set told = array_remove(told, ${channel}::text) || case when given."isOver" then '{}' else array[${channel}::text] end
      from jsonb_to_recordset(${json(news.map(({ key, isOver }) => ({ key, isOver })))}) given(key text, "isOver" boolean)
      where p.key = given.key`),
  )
