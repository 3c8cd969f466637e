// For the test of the manual's page on moving: an urgent job named "remind" and one named "other", left in another queue.
import { Logger, makeWorkerUtils } from "graphile-worker"
import { PgBoss } from "pg-boss"

const names = ["remind", "other"]

export async function leaveInPgBoss(connectionString: string, startAfter: Date): Promise<void> {
  const boss = await new PgBoss({ connectionString, supervise: false, schedule: false }).start()
  for (const name of names) {
    await boss.createQueue(name)
    await boss.send(name, { n: 1 }, { startAfter, priority: 5 })
  }
  await boss.stop()
}

export async function leaveInGraphile(connectionString: string, runAt: Date): Promise<void> {
  const utils = await makeWorkerUtils({ connectionString, logger: new Logger(() => () => {}) })
  await utils.migrate()
  for (const name of names) await utils.addJob(name, { n: 1 }, { runAt, priority: -5 })
  await utils.release()
}
