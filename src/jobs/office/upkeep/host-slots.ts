import { Effect, Layer, Record } from "effect"
import { Engine, Job, type JobPolicy, StatusSection, type TimingInput } from "../../../index.ts"
import type { GlobalSchedule } from "../shared/global-schedule.ts"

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
  expire_shares: everyMinute,
  backup_chain_guard: everyMinute,
} satisfies Record<string, Slot>

/**
 * Job types whose work belongs to the host application. Each gets its schedule once a handler is bound:
 * `HostSlots.expire_shares.toLayer(() => Shares.expire)`. Such a handler fails with `JobError`.
 */
export const HostSlots = Record.map(slots, ({ policy }: Slot, name) => Job.make(name, { expiry: "replace", ...policy }))

const names = Record.keys(slots)

const status = Effect.gen(function* () {
  const bound = yield* Effect.filter(names, (name) => Engine.handles(name))
  const unbound = names.filter((name) => !bound.includes(name))
  return {
    title: { en: "Host job types", hu: "A gazdaalkalmazás feladattípusai" },
    lines: [`bound: ${bound.join(", ") || "none"}`, `unbound: ${unbound.join(", ") || "none"}`],
    data: { bound, unbound },
  }
})

export const hostSlotsLayer = Layer.mergeAll(
  StatusSection.make("host_slots", status),
  ...names.map((name) => Job.declare(HostSlots[name])),
)

export const hostSchedules = names.map((name): GlobalSchedule => ({ job: HostSlots[name], timing: slots[name].timing }))
