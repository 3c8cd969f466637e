import { resolve } from "node:path"
import type { Program } from "./command.ts"
import type { TargetConfig } from "./config/schema.ts"
import type { Address } from "./webhook.ts"

/** What a handler, a source or the maintenance step calls. */
export type Target = Program | Address

/** Where a config file's commands run, and what they must not see. */
export interface Surroundings {
  readonly folder: string
  readonly secretVariables: ReadonlySet<string>
}

const engineSecret = /^(DATABASE_URL|PGPASSWORD|OTEL_\w*HEADERS|CRONQUEUE_\w*(SECRET|TOKEN|KEY|PASSWORD|NONCE))$/

export const targetOf = (config: TargetConfig, { folder, secretVariables }: Surroundings): Target => {
  const { command, cwd = ".", env, url = "", secret, headers } = config
  if (command === undefined) return { url, secret, headers }
  const withheld = Object.keys(process.env).filter((name) => engineSecret.test(name) || secretVariables.has(name))
  return {
    command,
    cwd: resolve(folder, cwd),
    env: { ...Object.fromEntries(withheld.map((name) => [name, undefined])), ...env },
  }
}
