import { Clock, Effect } from "effect"
import { Cronqueue } from "../cronqueue.ts"
import { reason, timeText } from "../operations/views/reasons.ts"
import type { Reason } from "../operations/views/why.ts"
import { AlertChannelKind, composeAlert } from "./alert.ts"
import { trySending } from "./deliver.ts"

/** Longer than a failover or a restart of the server takes. */
const patienceMs = 30_000

/**
 * Tells of a database that cannot be used. Nothing can be stored or agreed on then, so this instance remembers by
 * itself whom it has told, and each instance sends an alert of its own.
 */
export const makeOutageAlarm = Effect.map(Cronqueue, ({ registry, settings }) => {
  const channels = [...registry.all(AlertChannelKind)]
  const told = new Map<string, Reason>()
  let failingSince: number | undefined

  const failed = Effect.fnUntraced(function* (error: string) {
    const now = yield* Clock.currentTimeMillis
    failingSince ??= now
    if (now - failingSince < patienceMs) return
    const since = new Date(failingSince)
    const problem = reason(
      "database_unusable",
      `Instance "${settings.name}" has been unable to use the database since ${timeText(since)}: ${error}`,
      "Check the server, its disk, and the network between them. Stored jobs go on by themselves when it is back.",
      { instance: settings.name, since, error },
    )
    yield* Effect.forEach(
      channels.filter(([name]) => !told.has(name)),
      ([name, channel]) =>
        Effect.map(
          trySending(name, channel, composeAlert(channel, { problems: [problem], recovered: [] })),
          (refusal) => {
            if (refusal === null) told.set(name, problem)
          },
        ),
      { concurrency: "unbounded", discard: true },
    )
  })

  const worked = Effect.suspend(() => {
    failingSince = undefined
    return Effect.forEach(
      channels,
      Effect.fnUntraced(function* ([name, channel]) {
        const problem = told.get(name)
        if (problem === undefined) return
        const refusal = yield* trySending(name, channel, composeAlert(channel, { problems: [], recovered: [problem] }))
        if (refusal === null) told.delete(name)
      }),
      { concurrency: "unbounded", discard: true },
    )
  })

  return { failed, worked }
})
