import { createServer } from "node:http"
import * as NodeHttpServer from "@effect/platform-node/NodeHttpServer"
import * as NodeRuntime from "@effect/platform-node/NodeRuntime"
import { Database } from "cronqueue"
import { Config, Effect, Layer } from "effect"
import { Mailer } from "./billing.ts"
import { Server } from "./server.ts"

const PrintingMailer = Layer.succeed(Mailer, { send: (to, subject) => Effect.log(`To ${to}: ${subject}`) })

const Listener = NodeHttpServer.layerConfig(createServer, {
  host: Config.succeed("127.0.0.1"),
  port: Config.withDefault(Config.Int("PORT"), 3000),
})

Server.pipe(Layer.provide([Listener, Database.layer, PrintingMailer]), Layer.launch, NodeRuntime.runMain)
