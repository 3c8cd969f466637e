import { resolve } from "node:path"
import { isSea } from "node:sea"
import type { AppPaths } from "./apps.ts"
import { embeddedFolder } from "./settings.ts"

const quote = (word: string) => (/^[\w@+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", String.raw`'\''`)}'`)

/** The shell command that runs one pass as this process is set up. Cron has neither its PATH nor its folder. */
export const tickCommand = ({ config, app }: AppPaths): string => {
  const folder = embeddedFolder()
  const words = [
    process.execPath,
    ...(isSea() ? [] : [...process.execArgv, process.argv[1] ?? "cronqueue"]),
    "tick",
    ...(config === undefined ? [] : ["--config", resolve(config)]),
    ...(app === undefined ? [] : ["--app", resolve(app)]),
  ]
  // The address holds a password, so the line takes it from the crontab. Without it, it must not fall back.
  const database =
    folder === undefined
      ? 'DATABASE_URL="${DATABASE_URL:?set it in the crontab}"'
      : `CRONQUEUE_DATA_DIR=${quote(folder)}`
  return `cd ${quote(process.cwd())} && ${database} ${words.map(quote).join(" ")}`
}
