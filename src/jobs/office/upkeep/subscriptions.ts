import { Effect } from "effect"
import { Engine, Entitlements, Job, Notifications } from "../../../index.ts"
import type { GlobalSchedule } from "../shared/global-schedule.ts"
import { officeSql } from "../shared/sql.ts"

/** Warns users before their entitlements lapse, and ends those that have. */
export const SubscriptionLifecycle = Job.make("subscription_lifecycle", {
  title: { en: "Subscriptions", hu: "Előfizetések ellenőrzése" },
  errors: { SqlError: "transient" },
  expiry: "replace",
  concurrency: 1,
  notify: { found: false },
})

const dayMs = 86_400_000
const warnDaysBefore = [3, 14]

interface Expiring {
  readonly user: string
  readonly feature: string
  readonly until: Date
}

const expiring = Effect.map(Entitlements.list, (entitlements): ReadonlyArray<Expiring> =>
  entitlements.flatMap(({ user, feature, until }) => (until ? [{ user, feature, until }] : [])),
)

/** The end date is part of the cause, so a renewed entitlement is warned of afresh. */
const addressed = ({ user, feature, until }: Expiring, stage: string) => ({
  users: [user],
  email: true,
  data: { feature, until: until.toISOString() },
  once: { topic: `subscription:${JSON.stringify([user, feature])}`, cause: `${until.toISOString()} ${stage}` },
})

const warn = (entitlement: Expiring, stage: number, daysLeft: number) =>
  Notifications.send({
    ...addressed(entitlement, `${stage} days`),
    kind: "subscription.ending",
    level: "warning",
    title: { en: `Your ${entitlement.feature} subscription ends soon`, hu: `Hamarosan lejár: ${entitlement.feature}` },
    message: {
      en: `It ends within ${daysLeft} ${daysLeft === 1 ? "day" : "days"}. Renew it to keep its jobs running.`,
      hu: `Az előfizetés ${daysLeft} napon belül lejár. Hosszabbítsa meg, hogy a feladatai tovább fussanak.`,
    },
  })

const end = (entitlement: Expiring) =>
  Effect.flatMap(officeSql, (sql) =>
    Entitlements.revoke(entitlement.user, entitlement.feature).pipe(
      Effect.andThen(
        Notifications.send({
          ...addressed(entitlement, "ended"),
          kind: "subscription.ended",
          level: "warning",
          title: { en: `Your ${entitlement.feature} subscription has ended`, hu: `Lejárt: ${entitlement.feature}` },
          message: {
            en: "The jobs that need it are skipped until it is renewed.",
            hu: "Az előfizetéshez kötött feladatok a meghosszabbításig nem futnak.",
          },
        }),
      ),
      sql.withTransaction,
    ),
  )

export const SubscriptionLifecycleLive = SubscriptionLifecycle.toLayer(
  Effect.fnUntraced(function* (_, run) {
    const now = (yield* Engine.now).getTime()
    let [ending, ended] = [0, 0]
    for (const entitlement of yield* expiring) {
      const daysLeft = Math.ceil((entitlement.until.getTime() - now) / dayMs)
      const stage = warnDaysBefore.find((days) => daysLeft <= days)
      if (stage === undefined) continue
      yield* daysLeft > 0 ? warn(entitlement, stage, daysLeft) : end(entitlement)
      if (daysLeft > 0) ending++
      else ended++
    }
    run.report({
      found: ended,
      summary: { en: `Ending soon: ${ending}. Ended: ${ended}.`, hu: `Hamarosan lejár: ${ending}. Lejárt: ${ended}.` },
    })
  }),
  { fallback: true },
)

export const subscriptionSchedule: GlobalSchedule = {
  job: SubscriptionLifecycle,
  timing: { cron: "0 6 * * *" },
  isSetUp: Effect.map(expiring, (entitlements) => entitlements.length > 0),
}
