import { startChild } from "../support/child.ts"
import { query } from "../support/database.ts"
import { activityJournalBeside } from "./workflow-journal.ts"
import { checkWorkflows } from "./workflow-checker.ts"
import type { WorkflowMethods } from "./workflow-process.ts"
import type { World } from "./world.ts"

/** Runs sagas for as long as `faults` lasts, lets them end, and reports what they show. */
export async function withWorkflows(world: World, seed: string, everyMs: number, faults: () => Promise<void>) {
  const url = world.steadyUrl
  await query(url, "create table chaos.booking (token text not null)")
  const sender = startChild<WorkflowMethods>(new URL("workflow-process.ts", import.meta.url), { inline: true })
  let sagas
  try {
    await sender.call.start(url, seed, everyMs)
    await faults()
    sagas = await sender.call.stop()
  } finally {
    await sender.kill()
  }

  // An execution that does not end is named by the checker, which says more than the wait's own error.
  const ended = "select where not exists (select from cronqueue.execution where finished_at is null)"
  await world.untilRow("the workflows to end", 60_000, ended).catch(() => {})
  const deeds = activityJournalBeside(world.journalFile).read()
  const violations = checkWorkflows({
    sagas,
    deeds,
    journal: world.journal.read(),
    executions: await query(
      url,
      "select payload ->> 'token' as token, state, exit::json ->> 'value' as value, error from cronqueue.execution",
    ),
    stored: await query(
      url,
      `select (e.payload ->> 'token') || ' ' || s.name as step, s.exit::json ->> 'value' as call
       from cronqueue.execution_step s join cronqueue.execution e on e.seq = s.execution where kind = 'activity'`,
    ),
    bookings: await query(url, "select token from chaos.booking"),
  })
  world.report(violations)

  const steps = deeds.flatMap((deed) => (deed.event === "called" ? deed.step : []))
  const moments = ["before", "during", "after"].map(
    (moment) => `${sagas.filter(({ signalled }) => signalled === moment).length} ${moment}`,
  )
  world.log(
    `${sagas.length} sagas, signalled ${moments.join(", ")} a suspension; ${steps.length - new Set(steps).size} of ${steps.length} activity calls were repeats`,
  )
}
