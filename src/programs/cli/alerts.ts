import { Effect } from "effect"
import { Command } from "effect/cli"
import type { AlertChannelInfo } from "../../services/alerts/deliver.ts"
import { AlertsApi } from "../http/api/alerts.ts"
import { exitAsFailed } from "./kit/errors.ts"
import { apiClient } from "./kit/host.ts"
import { print, table } from "./kit/output.ts"

const printChannels = (channels: ReadonlyArray<AlertChannelInfo>) =>
  print(channels, () =>
    table(
      channels,
      { channel: ({ name }) => name, sent: ({ sentAt }) => sentAt, error: ({ error }) => error },
      "No alert channel is set up. Add one under alerts: in cronqueue.yaml.",
    ),
  )

const list = Command.make(
  "list",
  {},
  Effect.fnUntraced(function* () {
    yield* printChannels(yield* (yield* apiClient(AlertsApi)).list())
  }),
).pipe(Command.withDescription("List the channels, and how the last alert to each fared"))

const test = Command.make(
  "test",
  {},
  Effect.fnUntraced(function* () {
    const channels = yield* (yield* apiClient(AlertsApi)).test()
    yield* printChannels(channels)
    if (channels.length === 0 || channels.some(({ error }) => error !== null)) yield* exitAsFailed
  }),
).pipe(Command.withDescription("Send a test message to each channel. Exits 1 unless all of them took it."))

export const alerts = Command.make("alerts").pipe(Command.withSubcommands([list, test]))
