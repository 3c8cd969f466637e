import { Effect } from "effect"
import { Command } from "effect/cli"
import { statusText } from "../../services/operations/status-text.ts"
import { SystemApi } from "../http/api/system.ts"
import { exitAsFailed } from "./kit/errors.ts"
import { apiClient } from "./kit/host.ts"
import { print } from "./kit/output.ts"

export const status = Command.make(
  "status",
  {},
  Effect.fnUntraced(function* () {
    const report = yield* (yield* apiClient(SystemApi)).status({ query: {} })
    yield* print(report, () => statusText(report).trimEnd())
    if (!report.ok) yield* exitAsFailed
  }),
).pipe(Command.withDescription("Say whether the engine is well. Exits 1 when something is wrong."))
