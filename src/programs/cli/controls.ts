import { Effect } from "effect"
import { Argument, Command } from "effect/cli"
import { ControlsApi } from "../http/api/controls.ts"
import { CommandFailed } from "./kit/errors.ts"
import { optional, textArgument, textFlag } from "./kit/flags.ts"
import { apiClient } from "./kit/host.ts"
import { print, table } from "./kit/output.ts"
import { allPages } from "./kit/pages.ts"

export const switchCommand = Command.make(
  "switch",
  {
    name: textArgument("name", "master, maintenance or a named switch").pipe(Argument.withDefault(undefined)),
    position: Argument.Literals("position", ["on", "off"]).pipe(
      Argument.withDescription("on or off"),
      Argument.withDefault(undefined),
    ),
  },
  Effect.fnUntraced(function* ({ name, position }) {
    const api = yield* apiClient(ControlsApi)
    if (name !== undefined && position !== undefined) {
      const changed = yield* api.setSwitch({ params: { name }, payload: { on: position === "on" } })
      return yield* print(changed, () => `The switch "${name}" is ${position}.`)
    }
    const all = yield* api.switches()
    if (name === undefined) {
      return yield* print(all, () =>
        table(all, { switch: (row) => row.name, position: (row) => (row.on ? "on" : "off") }),
      )
    }
    const one = all.find((row) => row.name === name)
    const known = all.map((row) => row.name).join(", ")
    if (one === undefined)
      return yield* new CommandFailed({ message: `No switch is named "${name}". There are: ${known}.` })
    yield* print(one, () => `The switch "${name}" is ${one.on ? "on" : "off"}.`)
  }),
).pipe(
  Command.withDescription(
    "Turn a switch on or off on every instance. With no position it is shown; with no name, all are.",
  ),
)

const pauseCommand = (verb: "pause" | "resume", description: string) =>
  Command.make(
    verb,
    { type: optional(textFlag("type", "A job type")), tenant: optional(textFlag("tenant", "A tenant")) },
    Effect.fnUntraced(function* ({ type, tenant }) {
      const name = type ?? tenant
      if ((type !== undefined && tenant !== undefined) || (verb === "resume" && name === undefined)) {
        return yield* new CommandFailed({ message: "Give either --type or --tenant." })
      }
      const api = yield* apiClient(ControlsApi)
      if (name === undefined) {
        const pauses = yield* api.pauses()
        const columns = { paused: (row: (typeof pauses)[number]) => `${row.kind} ${row.name}` }
        return yield* print(pauses, () => table(pauses, columns, "No type or tenant is paused."))
      }
      const params = { kind: type === undefined ? "tenant" : "type", name } as const
      yield* api[verb]({ params })
      yield* print({ ...params, paused: verb === "pause" }, () => `The ${params.kind} "${name}" is ${verb}d.`)
    }),
  ).pipe(Command.withDescription(description))

export const pause = pauseCommand("pause", "Hold the jobs of a type or a tenant. With neither, list what is paused.")
export const resume = pauseCommand("resume", "Let the jobs of a paused type or tenant run again.")

const listWeights = Command.make(
  "list",
  {},
  Effect.fnUntraced(function* () {
    const api = yield* apiClient(ControlsApi)
    const rows = yield* allPages((query) => api.weights({ query }))
    yield* print(rows, () =>
      table(rows, { tenant: (row) => row.tenant, weight: (row) => row.weight }, "Every tenant has the weight 1."),
    )
  }),
).pipe(Command.withDescription("List the tenants whose weight has been set"))

const setWeight = Command.make(
  "set",
  {
    tenant: textArgument("tenant", "The tenant"),
    weight: Argument.Int("weight").pipe(
      Argument.withDescription("From 1, the default, to 1000"),
      Argument.filter(
        (weight) => weight >= 1 && weight <= 1000,
        () => "a whole number from 1 to 1000",
      ),
    ),
  },
  Effect.fnUntraced(function* ({ tenant, weight }) {
    const saved = yield* (yield* apiClient(ControlsApi)).setWeight({ params: { tenant }, payload: { weight } })
    yield* print(saved, () => `The tenant "${tenant}" has the weight ${weight}.`)
  }),
).pipe(Command.withDescription("Set a tenant's share: with 3 it gets three starts for each one of a tenant with 1"))

export const weights = Command.make("weights").pipe(Command.withSubcommands([listWeights, setWeight]))
