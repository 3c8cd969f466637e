import { Effect, Layer, Record } from "effect"
import { Engine, Job, JobError, type JobPolicy, StatusSection, type TimingInput } from "../../../index.ts"
import type { GlobalSchedule } from "../shared/global-schedule.ts"
import { closeExpiredLinks, hasLinksToClose } from "../upload-links/links.ts"

interface Slot {
  readonly timing: TimingInput
  readonly policy?: JobPolicy
}

const everyMinute = { timing: { every: "1 minute" } }
const withMail = { timing: { every: "2 minutes" }, policy: { switch: "email" } }
const daily = (cron: string) => ({ timing: { cron } })

const slots = {
  email_commands: withMail,
  email_ai: withMail,
  contract_passthrough_scan: { timing: { every: "2 minutes" }, policy: { expiry: "drop" } },
  otpkelfo_ingest: daily("40 5 * * *"),
  contir_general: daily("0 4 * * *"),
  recovery_fee: daily("0 4 * * *"),
  interest_doc: daily("0 4 * * *"),
  update_check: daily("0 4 * * *"),
  quick_invoice: everyMinute,
  quick_image: everyMinute,
  doc_cache_cleanup: daily("0 4 * * *"),
  drive_path_refresh: { timing: { every: "1 hour" } },
  expire_shares: {
    ...everyMinute,
    policy: { title: { en: "Closing expired links", hu: "Lejárt linkek lezárása" } },
  },
  backup_chain_guard: everyMinute,
} satisfies Record<string, Slot>

/**
 * Job types whose work belongs to the host application. Each gets its schedule once a handler is bound:
 * `HostSlots.expire_shares.toLayer(() => Shares.expire)`. Such a handler fails with `JobError`.
 * Only `expire_shares` has a built-in handler, which closes upload links.
 */
export const HostSlots = Record.map(slots, ({ policy }: Slot, name) => Job.make(name, { expiry: "replace", ...policy }))

const names = Record.keys(slots)

const status = Effect.gen(function* () {
  const bound = yield* Effect.filter(names, (name) => Engine.handles(name, { fallback: false }))
  const unbound = names.filter((name) => !bound.includes(name))
  return {
    title: { en: "Host job types", hu: "A gazdaalkalmazás feladattípusai" },
    lines: [`bound: ${bound.join(", ") || "none"}`, `unbound: ${unbound.join(", ") || "none"}`],
    data: { bound, unbound },
  }
})

const ExpireSharesLive = HostSlots.expire_shares.toLayer(
  (_, run) =>
    closeExpiredLinks.pipe(
      Effect.map((closed) =>
        run.report({ summary: { en: `Upload links closed: ${closed}`, hu: `${closed} feltöltő link lezárva` } }),
      ),
      Effect.mapError(({ message }) => new JobError({ class: "transient", message })),
    ),
  { fallback: true },
)

export const hostSlotsLayer = Layer.mergeAll(
  ExpireSharesLive,
  StatusSection.make("host_slots", status),
  ...names.map((name) => Job.declare(HostSlots[name])),
)

export const hostSchedules = names.map((name): GlobalSchedule => ({
  job: HostSlots[name],
  timing: slots[name].timing,
  ...(name === "expire_shares" && { isSetUp: hasLinksToClose }),
}))
