import { Predicate } from "effect"
import type { DbClient } from "../shared/contract.ts"

const blank = String.raw`\s+|--.*|/\*[^]*?\*/`
const quoted = String.raw`(\$(?:[a-z_]\w*)?\$)[^]*?\1|e'(?:[^'\\]|\\[^]|'')*'|'[^']*'|"[^"]*"`
const token = new RegExp(String.raw`${blank}|${quoted}|[\w$]+|[^]`, "giy")

/** Splits a script at its semicolons, and gives each statement with its first word. Joined, they are the script again. */
const statementsOf = (script: string) => {
  const statements: Array<{ readonly text: string; readonly command: string }> = []
  let [start, command] = [0, ""]
  for (const { 0: text, index } of script.matchAll(token)) {
    if (command === "" && /^\w/.test(text)) command = text.toLowerCase()
    if (text !== ";") continue
    statements.push({ text: script.slice(start, index + 1), command })
    start = index + 1
    command = ""
  }
  return [...statements, { text: script.slice(start), command }]
}

const endsTransaction = ["commit", "end", "rollback", "abort"]

/** 25001 is a statement such as `create index concurrently`, and 2D000 a procedure that commits. */
const mustRunAlone = (error: unknown) =>
  Predicate.hasProperty(error, "code") && (error.code === "25001" || error.code === "2D000")

/** A pooler greets its clients with a process id of its own making. The embedded database gives none. */
const isPooled = async (client: DbClient) => {
  const { rows } = await client.query<{ pid: number }>("select pg_backend_pid() as pid")
  return Predicate.hasProperty(client, "processID") && client.processID !== rows[0]?.pid
}

/**
 * Runs a migration that cannot be part of a larger transaction, under a search path.
 *
 * A pooler may send each transaction to another server connection. A `set search_path` would then be missing where the
 * migration runs, and be left behind for a stranger. So the file goes as one message, which sets the path for each of
 * the file's transactions only.
 */
export const runOutsideTransaction = async (client: DbClient, script: string, searchPath: string) => {
  const setPath = `set local search_path to ${searchPath};`
  const asOneMessage = (sql: string) => {
    const parts = statementsOf(`${sql}\n;`).map(({ text, command }) =>
      endsTransaction.includes(command) ? text + setPath : text,
    )
    return client.query(`${setPath}${parts.join("")}reset role; reset all`)
  }
  try {
    await asOneMessage(script)
  } catch (error) {
    const commands = statementsOf(script).filter(({ command }) => command !== "")
    if (!mustRunAlone(error) || commands.length > 1) throw error
    if (!(await isPooled(client))) {
      await client.query(`set search_path to ${searchPath}`)
      await client.query(script)
      await client.query("reset search_path")
    } else if (["create", "drop", "reindex"].includes(commands[0]?.command ?? "")) {
      // Only a transaction keeps a search path here, so the index is built in one. Writes to its table wait meanwhile.
      await asOneMessage(script.replaceAll(token, (word) => (/^concurrently$/i.test(word) ? "" : word)))
    } else {
      throw new Error(
        "it cannot run behind a connection pooler. Install the plugin with the database's direct address.",
      )
    }
  }
}
