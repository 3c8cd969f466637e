import { createHash, randomUUID } from "node:crypto"
import pg from "pg"

const serverUrl = () => process.env["TEST_DATABASE_URL"] ?? ""

/** Names say which run made them, because several runs may share a server. */
const prefix = () => `test_${process.env["TEST_RUN"]}_`

let pool: pg.Pool | undefined

const server = () => (pool ??= new pg.Pool({ connectionString: serverUrl(), allowExitOnIdle: true }))

export const urlOf = (database: string): string => {
  const url = new URL(serverUrl())
  url.pathname = database
  return url.href
}

/** The same address by way of the server's Unix socket, if it has one. A query costs less CPU there than over TCP. */
export const overSocket = (url: string): string => {
  const folder = process.env["TEST_DATABASE_SOCKET"]
  return folder ? `${url}?host=${encodeURIComponent(folder)}` : url
}

/** Makes a database that is empty or a copy of `template`, and gives its name. */
export const createDatabase = async (template = "template1"): Promise<string> => {
  const name = prefix() + randomUUID().replaceAll("-", "")
  await server().query(`create database ${name} template ${template}`)
  return name
}

/** Takes one database down, or brings it back, and leaves the server's others alone. */
export const setReachable = async (name: string, reachable: boolean): Promise<void> => {
  await server().query(`alter database ${name} allow_connections ${reachable}`)
  if (!reachable)
    await server().query("select pg_terminate_backend(pid) from pg_stat_activity where datname = $1", [name])
}

const drop = (name: string) => server().query(`drop database if exists ${name} with (force)`)

/** Dropping waits for a checkpoint, which the next test need not. `dropLeftovers` gets any that this does not. */
export const discardDatabase = (name: string): void => void drop(name).catch(() => {})

const connected = async (url: string, use: (client: pg.Client) => Promise<unknown>) => {
  const client = new pg.Client(url)
  await client.connect()
  await use(client).finally(() => client.end())
}

/**
 * The name of a database in which `script` has run. The first worker to ask makes it, while the others wait for its
 * lock. The name holds the script's hash, so an edit in watch mode leads to a new template.
 */
export const templateOf = async (script: string): Promise<string> => {
  const name = `${prefix()}template_${createHash("sha256").update(script).digest("hex").slice(0, 12)}`
  await connected(serverUrl(), async (client) => {
    await client.query("select pg_advisory_lock(hashtext($1))", [name])
    if ((await client.query("select from pg_database where datname = $1", [name])).rowCount === 1) return
    const draft = await createDatabase()
    await connected(urlOf(draft), (inDraft) => inDraft.query(script))
    await client.query(`alter database ${draft} rename to ${name}`)
  })
  return name
}

/** Leaves a server that the tests did not start as they found it. */
export const dropLeftovers = async (): Promise<void> => {
  const ofThisRun = "select datname from pg_database where starts_with(datname, $1)"
  const { rows } = await server().query<{ datname: string }>(ofThisRun, [prefix()])
  for (const { datname } of rows) await drop(datname)
}
