import type { Hindrance, SlotCause } from "../../domain/schedules/causes.ts"
import type { SlotOutcome } from "../../domain/schedules/plan.ts"
import { liveJobs, type LoadedSchedule } from "./load.ts"

/** What becomes of slots that nothing could fire in time. One that ran is late. */
const UNFIRED: ReadonlyArray<SlotOutcome> = ["missed", "expired", "overlap", "ran"]

/** Why the schedule's last jobs are unfinished, unless one of them is simply taking long. */
const lastJobsWaitFor = (schedule: LoadedSchedule): SlotCause | undefined => {
  const jobs = liveJobs(schedule)
  const pause = jobs.find((job) => job.pause !== null)?.pause ?? undefined
  if (pause !== undefined || jobs.length === 0) return pause
  return jobs.every(({ kind }) => kind === "waiting") ? { code: "job_not_started", name: null } : undefined
}

/** All that may explain what becomes of a schedule's slots now, with the weightiest first. */
export const hindrancesOf = (schedule: LoadedSchedule): ReadonlyArray<Hindrance> => {
  const { switchedOff, standstills, failing, pause, options, queued } = schedule
  const waitsFor = lastJobsWaitFor(schedule)
  const found: Array<Hindrance | false> = [
    switchedOff !== null && { cause: switchedOff, outcomes: ["switched_off"] },
    ...standstills.map(({ code, since, until }) => ({ cause: { code, name: null }, outcomes: UNFIRED, since, until })),
    failing && { cause: { code: "schedule_error", name: null }, outcomes: UNFIRED },
    waitsFor !== undefined && { cause: waitsFor, outcomes: ["overlap"] },
    // Slots are missed for want of room once the ones that wait have reached the catch-up limit.
    waitsFor !== undefined && queued.length > 0 && { cause: waitsFor, outcomes: ["missed"] },
    // The slot runs for the group's other members.
    waitsFor?.code === "tenant_paused" && options.group !== undefined && { cause: waitsFor, outcomes: ["ran"] },
    pause !== null && { cause: pause, outcomes: ["ran"] },
  ]
  return found.filter((hindrance) => hindrance !== false)
}
