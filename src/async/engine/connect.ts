import { identity } from "effect"
import * as Engine from "../../programs/engine.ts"
import * as Database from "../../services/database/database.ts"
import { QueueError } from "../face/errors.ts"
import type { ConnectOptions, Queue } from "../face/queue.ts"
import { appOf } from "./app.ts"
import { queueOn } from "./queue.ts"
import { Session } from "./session.ts"

export const connect = async ({ databaseUrl, dataDir, ...options }: ConnectOptions): Promise<Queue> => {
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
