import { Effect } from "effect"
import { inLocale } from "../../domain/text.ts"
import { transaction } from "../cronqueue.ts"
import { type NewNotification, storeNotifications } from "../notifications/store.ts"
import type { Words } from "../operations/views/finding.ts"
import { markTold, type News } from "./problems.ts"

/** The administrators' inbox, as a channel. No alert channel can have this name, because it is empty. */
export const inbox = ""

const standsStill = { en: "Work is standing still", hu: "A munka áll" }
const stoppedSucceeding = { en: "A schedule has stopped succeeding", hu: "Egy ütemezés régóta nem fut le sikeresen" }

/** The problems that make a notification. The others have one of their own, or end up as one of these if they last. */
const titles: Readonly<Record<string, Words>> = {
  jobs_stalled: standsStill,
  jobs_stuck: standsStill,
  jobs_abandoned: standsStill,
  slots_overdue: standsStill,
  table_locked: standsStill,
  no_handler: standsStill,
  set_aside: standsStill,
  schedule_late: stoppedSucceeding,
  schedule_held: stoppedSucceeding,
  clock_went_back: { en: "The database's clock has gone back", hu: "Az adatbázis órája visszaállt" },
}

const notificationOf = ({ finding, isOver }: News): Array<NewNotification> => {
  const { code, facts, message, localized = message, remedy, localizedRemedy = remedy } = finding
  const title = titles[code]
  // Schedules that keep failing have notified administrators by themselves.
  if (title === undefined || (!isOver && facts["unnotified"] === 0)) return []
  const body = (locale: string) =>
    [localized, ...(isOver || localizedRemedy === null ? [] : [localizedRemedy])]
      .map((text) => inLocale(text, locale))
      .join("\n")
  return [
    {
      kind: isOver ? "problem.resolved" : "problem.found",
      level: isOver ? "success" : code === "schedule_held" ? "warning" : "error",
      title: isOver ? { en: `Resolved: ${title.en}`, hu: `Megoldódott: ${title.hu}` } : { ...title },
      message: { en: body("en"), hu: body("hu") },
      administrators: true,
      email: true,
      data: { code, ...facts },
    },
  ]
}

export const notifyAdministrators = (news: ReadonlyArray<News>) =>
  transaction(Effect.andThen(storeNotifications(news.flatMap(notificationOf)), markTold(inbox, news)))
