import { Effect } from "effect"
import { tasksToSchedule } from "../mail/tasks.ts"
import { inBoth } from "../shared/words.ts"
import type { Concern } from "./concern.ts"

/** The tasks that are on, and whose last run could not read their folder. */
export const failedMailTasks: Concern = {
  kind: "failedMailTasks",
  tone: "bad",
  title: { en: "Mail that cannot be read", hu: "Nem olvasható postafiókok" },
  read: () =>
    Effect.map(tasksToSchedule, (tasks) =>
      tasks.flatMap(({ name, company, active, failure }) =>
        active && failure !== null
          ? [{ company, text: inBoth((language) => `${name}: ${failure[language]}`), page: "/mail" }]
          : [],
      ),
    ),
}
