import { existsSync, readFileSync, statSync } from "node:fs"
import { resolve } from "node:path"
import { isSea } from "node:sea"
import { type AppPaths, configPath } from "./apps.ts"
import { embeddedFolder } from "./settings.ts"

const quote = (word: string) => (/^[\w@+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", String.raw`'\''`)}'`)

/** The variables that the engine, its packs, PostgreSQL's conventions or Node itself read. */
const isSetting =
  /^((CRONQUEUE|NAV|MNB|SCHEDULER|OTEL)_\w+|PG[A-Z_]+|APP_(NAME|URL|LOGO_URL)|EMAIL_USE_LOGO|DATABASE_URL|TZ|NODE_(ENV|OPTIONS|EXTRA_CA_CERTS))$/

/** Settings that a pass does not read, or that the line gives in another way. */
const notForPass =
  /^(CRONQUEUE_(HOST|PORT|SECRET|\w+_TOKEN|M2M_\w+|MAIL_\w+|CONFIG|APP|DATA_DIR|JOB_\w+|ATTEMPT|TENANT|RESULT|SCHEDULED_FOR|WINDOW_\w+)|PGDATA)$/

const secretName = /SECRET|TOKEN|PASS|KEY|NONCE|HEADERS|OPTIONS|^DATABASE_URL$|^CRONQUEUE_\w*_URL$/

/** An address may carry a password, or a token in its query. */
const mayHoldSecret = (name: string, value: string) => secretName.test(name) || /:\/\/.*[@?]|\p{Cc}/u.test(value)

/** The variables that a config file names. Any of them may be a secret. */
const variablesIn = (config: string | undefined) =>
  config !== undefined && existsSync(config) && statSync(config).isFile()
    ? Array.from(readFileSync(config, "utf8").matchAll(/(?<!\$)\$\{([A-Za-z_]\w*)/g), ([, name]) => name)
    : []

/** A secret is taken from the crontab. Where it is missing there, the line must fail rather than fall back. */
const fromCrontab = (name: string) => `${name}="\${${name}:?set it in the crontab}"`

const settingsInForce = (config: string | undefined) => {
  const ofConfig = new Set(variablesIn(config))
  return Object.entries(process.env)
    .toSorted(([a], [b]) => a.localeCompare(b))
    .flatMap(([name, value]) => {
      if (!value) return []
      if (isSetting.test(name) && !notForPass.test(name))
        return mayHoldSecret(name, value) ? fromCrontab(name) : `${name}=${quote(value)}`
      return ofConfig.has(name) ? fromCrontab(name) : []
    })
}

/** The shell command that runs one pass as this process is set up. Cron has neither its environment nor its folder. */
export const tickCommand = (paths: AppPaths): string => {
  const { config, app } = paths
  const folder = embeddedFolder()
  const settings = [
    ...(folder === undefined ? [] : [`CRONQUEUE_DATA_DIR=${quote(folder)}`]),
    ...settingsInForce(configPath(paths)),
  ]
  const words = [
    process.execPath,
    ...(isSea() ? [] : [...process.execArgv, process.argv[1] ?? "cronqueue"]),
    "tick",
    ...(config === undefined ? [] : ["--config", resolve(config)]),
    ...(app === undefined ? [] : ["--app", resolve(app)]),
  ]
  return `cd ${quote(process.cwd())} && ${[...settings, ...words.map(quote)].join(" ")}`
}
