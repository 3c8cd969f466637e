import { readdir, readFile } from "node:fs/promises"
import { join } from "node:path"
import { Migrations } from "../../src/index.ts"
import { configJsonSchema } from "../../src/jobs/external/config/schema.ts"
import { root } from "../bundle.ts"
import { type JsonSchema, namedShapes, shape } from "./shape.ts"

const variable = /\b(?:APP|CRONQUEUE|DATABASE|EMAIL|MNB|NAV|OTEL|SCHEDULER)(?:_[A-Z0-9]+)+\b/g
const publicFunction = /function (cronqueue\.(?:enqueue|now)\([^]*?\) returns \w+)/g

const variables = async () => {
  const files = (await readdir(join(root, "src"), { recursive: true })).filter((file) => file.endsWith(".ts"))
  const sources = await Promise.all(files.map((file) => readFile(join(root, "src", file), "utf8")))
  return [...new Set(sources.join("\n").match(variable))].toSorted()
}

/** The environment variables that the source names, the keys of cronqueue.yaml, and the public SQL functions. */
export const describeSettings = async (): Promise<Array<string>> => {
  const config: JsonSchema & { $defs?: Record<string, JsonSchema> } = JSON.parse(JSON.stringify(configJsonSchema()))
  const functions = [...Migrations.print(Migrations.engine).matchAll(publicFunction)].map(([, header = ""]) => header)
  return [
    "# Environment variables",
    ...(await variables()),
    "\n# cronqueue.yaml",
    shape(config),
    ...namedShapes(config.$defs),
    "\n# SQL",
    ...new Set(functions),
  ]
}
