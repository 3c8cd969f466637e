import { Effect } from "effect"
import { officeSql } from "../shared/sql.ts"
import type { ExchangeRate } from "./api.ts"
import type { PublishedRate } from "./mnb-client.ts"

const today = `(cronqueue.now() at time zone 'Europe/Budapest')::date`

const columns = `currency, to_char(day, 'YYYY-MM-DD') as day, rate::text,
  trim_scale(month_average)::text as "monthAverage", trim_scale(year_average)::text as "yearAverage"`

/** Weekdays without a rate that are not known as holidays, from the first stored year (or this one) until today. */
const gaps = `
  select d::date as day
  from generate_series(
    date_trunc('year', coalesce((select min(day) from office.exchange_rate), ${today})::timestamp),
    ${today}::timestamp, interval '1 day') d
  where extract(isodow from d) < 6
    and not exists (select from office.exchange_rate r where r.day = d::date)
    and not exists (select from office.rate_holiday h where h.day = d::date)`

/**
 * The days to ask MNB for, a year at a time: from the first gap or the last stored day. `from` goes further back,
 * to the start of its year, because a year's average needs the whole year.
 */
export const rangesToFetch = (from?: string) =>
  Effect.flatMap(
    officeSql,
    (sql) => sql<{ from: string; to: string }>`
      select to_char(min(d), 'YYYY-MM-DD') as "from", to_char(max(d), 'YYYY-MM-DD') as "to"
      from generate_series(
        least(
          (select min(day) from (${sql.literal(gaps)}) gap),
          (select max(day) from office.exchange_rate),
          date_trunc('year', ${from ?? null}::date::timestamp)),
        ${sql.literal(today)}::timestamp, interval '1 day') d
      group by date_trunc('year', d) order by 1`,
  )

/** Gives how many rates were new or corrected. */
export const saveRates = (rates: ReadonlyArray<PublishedRate>) =>
  Effect.flatMap(
    officeSql,
    (sql) => sql`
      insert into office.exchange_rate as stored (currency, day, rate)
      select distinct on (currency, day) currency, day, rate
      from jsonb_to_recordset(${JSON.stringify(rates)}::jsonb) as r(currency text, day date, rate numeric)
      on conflict (currency, day) do update set rate = excluded.rate where stored.rate <> excluded.rate
      returning 1`,
  ).pipe(Effect.map((rows) => rows.length))

/** After a whole fetch, a day still without rates is a holiday if MNB has published a later one. */
export const markHolidays = Effect.flatMap(
  officeSql,
  (sql) => sql`
    insert into office.rate_holiday
    select day from (${sql.literal(gaps)}) gap where day < (select max(day) from office.exchange_rate)
    on conflict do nothing`,
)

/** Brings every average up to date, including those after a gap that was filled. Gives how many changed. */
export const updateAverages = Effect.flatMap(
  officeSql,
  (sql) => sql`
    update office.exchange_rate stored set month_average = fresh.month_average, year_average = fresh.year_average
    from (
      select currency, day,
        round(avg(rate) over (partition by currency, to_char(day, 'YYYY-MM') order by day), 6) as month_average,
        round(avg(rate) over (partition by currency, to_char(day, 'YYYY') order by day), 6) as year_average
      from office.exchange_rate
    ) fresh
    where (stored.currency, stored.day) = (fresh.currency, fresh.day)
      and (stored.month_average, stored.year_average) is distinct from (fresh.month_average, fresh.year_average)
    returning 1`,
).pipe(Effect.map((rows) => rows.length))

/** Each currency's rate on a day (default today). A rate holds until the next one, so a weekend gets Friday's. */
export const ratesOn = (date?: string, currency?: string) =>
  Effect.flatMap(
    officeSql,
    (sql) => sql<ExchangeRate>`
      select distinct on (r.currency) ${sql.literal(columns)} from office.exchange_rate r
      where r.day <= coalesce(${date ?? null}::date, ${sql.literal(today)})
        and currency = coalesce(upper(${currency ?? null}::text), currency)
      order by r.currency, r.day desc`,
  )

export const rateHistory = (currency: string, from?: string, to?: string) =>
  Effect.flatMap(
    officeSql,
    (sql) => sql<ExchangeRate>`
      select ${sql.literal(columns)}
      from office.exchange_rate r, coalesce(${to ?? null}::date, ${sql.literal(today)}) as last_day
      where currency = upper(${currency}) and r.day between coalesce(${from ?? null}::date, last_day - 30) and last_day
      order by r.day`,
  )
