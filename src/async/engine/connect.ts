import { identity } from "effect"
import * as Engine from "../../programs/engine.ts"
import * as Database from "../../services/database/database.ts"
import { QueueError } from "../face/errors.ts"
import type { ConnectOptions, Queue } from "../face/queue.ts"
import { appOf } from "./app.ts"
import { queueOn } from "./queue.ts"
import { Session } from "./session.ts"

const optionNames = Object.keys({
  databaseUrl: true,
  dataDir: true,
  concurrency: true,
  zone: true,
  migrate: true,
  shutdownGrace: true,
  retention: true,
  lease: true,
  name: true,
  log: true,
} satisfies Record<keyof ConnectOptions, true>)

/** An address under another name would be passed over, and the jobs would go to the embedded database. */
const checkNames = (options: ConnectOptions) => {
  if (typeof options === "string") {
    throw new QueueError("InvalidSetting", "connect takes options. Write connect({ databaseUrl }).")
  }
  const unknown = Object.keys(options).find((name) => !optionNames.includes(name))
  if (unknown !== undefined) {
    throw new QueueError("InvalidSetting", `connect has no option "${unknown}". It has ${optionNames.join(", ")}.`)
  }
}

export const connect = async (given: ConnectOptions): Promise<Queue> => {
  checkNames(given)
  const { databaseUrl, dataDir, ...options } = given
  if (databaseUrl && dataDir !== undefined) {
    throw new QueueError("InvalidSetting", "databaseUrl and dataDir name two databases. Give one of them.")
  }
  const url = dataDir === undefined ? databaseUrl || process.env["DATABASE_URL"] : undefined
  const database = url
    ? Database.postgres(url)
    : dataDir === undefined
      ? Database.layer
      : Database.embedded({ dataDir })
  const session = await Session.open<never>(database, Engine.clientWith(options), options)
  return {
    ...queueOn(session, url, identity),
    work: (parts, how) => session.work(() => (how?.manual ? Engine.manual : Engine.layer)(appOf(parts), options)),
  }
}
