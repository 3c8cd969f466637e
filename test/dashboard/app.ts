import { Effect, Layer, Schema } from "effect"
import { Job, JobError, Source } from "../../src/index.ts"

export const Send = Job.make("send_statement", { payload: Schema.Struct({ to: Schema.String }) })
export const Backup = Job.make("backup", { payload: Schema.Struct({ minutes: Schema.Finite }) })

/** A small host. Mail to an address in `bouncing` fails for good; a backup takes as long as its payload says. */
export function makeApp() {
  const bouncing = new Set<string>()
  const layer = Layer.mergeAll(
    Send.toLayer(({ to }, run) =>
      Effect.suspend(() => {
        run.log(`Connecting for ${to}`)
        return bouncing.has(to)
          ? Effect.fail(new JobError({ class: "permanent", message: `No mailbox ${to}` }))
          : Effect.void
      }),
    ),
    Backup.toLayer(({ minutes }) => Effect.sleep(minutes * 60_000)),
  )
  return { layer, bouncing }
}

export const hourlyBackup = Source.make("upkeep", Backup, [
  { key: "hourly", cron: "0 * * * *", payload: { minutes: 0 } },
])
