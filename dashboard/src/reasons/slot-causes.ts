import type { Item } from "../api/routes.ts"
import { catalog } from "../i18n/catalog.ts"

type Cause = NonNullable<Item<"GET /schedules">["ledger"][number]["cause"]>

/** What hindered a slot, as a sentence. `name` is the switch, type or tenant. */
export const slotCauseText = catalog<Record<Cause["code"], (name: string) => string>>(
  {
    master_off: () => "The master switch was off.",
    maintenance: () => "Maintenance mode was on.",
    switch_off: (name) => `The switch "${name}" was off.`,
    schedule_paused: () => "The schedule was turned off.",
    type_paused: (name) => `The type "${name}" was paused.`,
    tenant_paused: (name) => `The tenant "${name}" was paused.`,
    source_inactive: () => "Its source listed it as inactive.",
    schedule_error: () => "An error kept it from becoming a job.",
    job_not_started: () => "The job before it was still waiting to start.",
    group_empty: () => "Its group had no members.",
  },
  {
    master_off: () => "A főkapcsoló (master) ki volt kapcsolva.",
    maintenance: () => "A karbantartási mód be volt kapcsolva.",
    switch_off: (name) => `Ez a kapcsoló ki volt kapcsolva: ${name}.`,
    schedule_paused: () => "Az ütemezés ki volt kapcsolva.",
    type_paused: (name) => `Ez a típus szünetelt: ${name}.`,
    tenant_paused: (name) => `Ez az ügyfél szünetelt: ${name}.`,
    source_inactive: () => "A forrása szerint inaktív volt.",
    schedule_error: () => "Hiba miatt nem készülhetett belőle feladat.",
    job_not_started: () => "Az előző feladat még az indulására várt.",
    group_empty: () => "A csoportjának nem volt tagja.",
  },
)
