import * as NodeHttpClient from "@effect/platform-node/NodeHttpClient"
import { Effect, Layer } from "effect"
import { randomUUID } from "node:crypto"
import { dirname, resolve } from "node:path"
import { type App, readTextFile } from "../../cli.ts"
import { Hook, Source, StatusSection, Step } from "../../index.ts"
import { externalCalendar } from "./calendar.ts"
import { runProgram } from "./command.ts"
import { alertChannel } from "./config/alert-channel.ts"
import { parseConfig } from "./config/parse.ts"
import type { ConfigFile } from "./config/schema.ts"
import { externalHandler } from "./handler.ts"
import { externalSource } from "./source.ts"
import { type Surroundings, type Target, targetOf } from "./target.ts"
import { callAddress } from "./webhook.ts"

const maintain = Effect.fnUntraced(function* (target: Target) {
  if ("url" in target) {
    const body = JSON.stringify({ type: "maintenance" })
    return yield* Effect.asVoid(callAddress(target, { id: `maintenance_${randomUUID()}`, body, maxBytes: 0 }))
  }
  const log = Effect.runSyncWith(yield* Effect.context())
  return yield* runProgram(target, "", (line) => log(Effect.log(`maintenance: ${line}`)))
})

const statusSection = (path: string, { handlers = {}, schedules = {}, sources = {} }: ConfigFile) =>
  StatusSection.make(
    "config",
    Effect.succeed({
      title: { en: "Configuration", hu: "Konfiguráció" },
      lines: [
        path,
        Object.entries({ handlers, schedules, sources })
          .map(([section, entries]) => `${section}: ${Object.keys(entries).length}`)
          .join(", "),
      ],
      warnings: Object.entries(handlers)
        .filter(([, { url, secret }]) => url !== undefined && secret === undefined)
        .map(([name]) => ({
          en: `The webhook "${name}" has no secret, so its receiver cannot tell who calls it.`,
          hu: `Ennek a webhooknak nincs titkos kulcsa, így a fogadója nem tudhatja, ki hívja: ${name}.`,
        })),
    }),
  )

const layerOf = (config: ConfigFile, surroundings: Surroundings): App => {
  const { handlers = {}, schedules = {}, sources = {}, calendars = {}, on = {}, alerts = {}, maintenance } = config
  return Layer.mergeAll(
    // Declared even when empty, so that a schedule that was taken out of the file stops.
    Source.untyped(
      "config",
      Object.entries(schedules).map(([key, schedule]) => ({ key, ...schedule })),
      {},
    ),
    ...Object.entries(handlers).map(([name, handler]) =>
      externalHandler(name, handler, targetOf(handler, surroundings)),
    ),
    ...Object.entries(sources).map(([name, source]) => externalSource(name, source, targetOf(source, surroundings))),
    ...Object.entries(calendars).map(([name, calendar]) => externalCalendar(name, calendar, surroundings)),
    ...Object.entries(on).map(([event, type]) => Hook.bind(event, type)),
    ...Object.entries(alerts).map(([name, alert]) => alertChannel(name, alert)),
    maintenance === undefined ? Layer.empty : Step.maintenance(maintain(targetOf(maintenance, surroundings))),
  ).pipe(
    // `fetch` gives up on a reply after five minutes, whatever the handler's timeout.
    Layer.provide(NodeHttpClient.layerNodeHttp),
  )
}

/** Reads a cronqueue.yaml, and gives the Layer of its handlers, schedules, sources and hooks. */
export const loadConfig = Effect.fnUntraced(function* (path: string) {
  const text = yield* readTextFile(path, 8)
  const { config, secretVariables } = yield* Effect.fromResult(parseConfig(text, path, process.env))
  const absolute = resolve(path)
  return Layer.merge(layerOf(config, { folder: dirname(absolute), secretVariables }), statusSection(absolute, config))
})
