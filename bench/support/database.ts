import { existsSync, readFileSync } from "node:fs"
import pg from "pg"
import type { Template, Trial } from "../scenario.ts"
import { sum } from "./statistics.ts"

/** Runs SQL on a connection of its own. */
export async function query<Row extends pg.QueryResultRow>(
  url: string,
  text: string,
  values?: unknown[],
): Promise<Row[]> {
  const client = new pg.Client(url)
  // A broken connection also rejects the query.
  client.on("error", () => {})
  await client.connect()
  try {
    return (await client.query<Row>(text, values)).rows
  } finally {
    await client.end()
  }
}

/** A connection that stays open until the measurement ends, for statements that are timed or repeated. */
export async function connect(trial: Trial, url: string): Promise<pg.Client> {
  const client = new pg.Client(url)
  await client.connect()
  trial.defer(() => client.end())
  return client
}

/** The first column of the first row, as a number. */
export async function queryNumber(url: string, text: string, values?: unknown[]): Promise<number> {
  const [row = {}] = await query(url, text, values)
  return Number(Object.values(row)[0])
}

/** Makes and drops databases on one server. */
export function databasesOn(serverUrl: string) {
  const urlOf = (name: string) => new URL(name, serverUrl).href
  const loaded = new Set<string>()
  let made = 0

  const copyOf = async (template: Template) => {
    const name = `template_${template.name}`
    if (!loaded.has(name)) {
      await query(serverUrl, `create database "${name}"`)
      await template.load(urlOf(name))
      loaded.add(name)
    }
    // From version 15 a copy goes through the write-ahead log unless told otherwise.
    const logged = (await queryNumber(serverUrl, "show server_version_num")) >= 150_000
    return `template "${name}" ${logged ? "strategy file_copy" : ""}`
  }

  return async (template?: Template) => {
    const name = `bench_${made++}`
    await query(serverUrl, `create database ${name} ${template ? await copyOf(template) : ""}`)
    return { url: urlOf(name), drop: () => query(serverUrl, `drop database ${name} with (force)`) }
  }
}

/** Processor time that the whole server has used, in microseconds. NaN where there is no /proc. */
export async function serverCpu(url: string): Promise<number> {
  if (!existsSync("/proc/self/stat")) return NaN
  const fields = (pid: number) => {
    try {
      return (readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1] ?? "").split(" ").map(Number)
    } catch {
      return [] // It has exited, and its time is now in the postmaster's.
    }
  }
  const backends = (await query<{ pid: number }>(url, "select pid from pg_stat_activity")).map(({ pid }) => fields(pid))
  const postmaster = fields(backends.find((stat) => stat.length > 0)?.[1] ?? 0)
  // utime, stime, cutime and cstime, in hundredths of a second.
  return sum([postmaster, ...backends].flatMap((stat) => stat.slice(11, 15))) * 10_000
}

/** Opens a transaction that keeps vacuum from removing anything, and gives the function that ends it. */
export async function holdSnapshot(url: string): Promise<() => Promise<void>> {
  const holder = new pg.Client(url)
  await holder.connect()
  await holder.query("begin isolation level repeatable read; select pg_current_xact_id()")
  return () => holder.end()
}
