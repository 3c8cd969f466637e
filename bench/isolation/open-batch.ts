import { setTimeout as sleep } from "node:timers/promises"
import type { Scenario } from "../scenario.ts"
import { connect } from "../support/database.ts"
import { now, until } from "../support/time.ts"
import { countRuns, startClientAndWorker } from "./engine.ts"

const jobs = 200
const cutOffMs = 5000

export const openBatch: Scenario = {
  name: "open-batch",
  title: "Beside a transaction that holds a batch",
  method:
    "An application adds an item to a running batch, and keeps its transaction open. Another item of that batch ends. " +
    "Then 200 unrelated jobs are enqueued, and timed until all are in history. That is cut off after 5 s.",
  rounds: 1,
  async measure(trial) {
    const url = await trial.database()
    const { client, worker } = await startClientAndWorker(trial, url)
    const observer = await connect(trial, url)
    await worker.call.work()
    const batch = await client.call.createBatch()
    if (!(await until(async () => (await countRuns(worker)).stuck === 1, 10_000)))
      throw new Error("The batch's item did not start.")

    await client.call.addItemAndStayOpen(batch)
    await worker.call.letGo()
    // Time for the item's outcome to reach the batch that the transaction has locked.
    await sleep(100)

    let finished = 0
    const allFinished = async () => {
      finished = (await observer.query("select from cronqueue.history where type = 'probe'")).rows.length
      return finished === jobs
    }
    const enqueuedAt = await client.call.enqueueProbes(0, jobs)
    await until(allFinished, cutOffMs, 5)
    const figures = { "finished while it is open (jobs)": finished, "time to finish (ms)": now() - enqueuedAt }

    await client.call.commit()
    const allEnded = async () => (await allFinished()) && (await client.call.stateOfBatch(batch)) === "succeeded"
    if (!(await until(allEnded, 30_000, 50))) throw new Error("The jobs or the batch did not finish after the commit.")
    await countRuns(worker)
    return figures
  },
}
