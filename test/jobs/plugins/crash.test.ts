import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import pg from "pg"
import { onTestFinished } from "vitest"
import { makeProject } from "../../support/binary.ts"
import { migratedPostgresUrl, hasPostgres } from "../../support/databases.ts"
import { job, pluginRunning } from "./packages.ts"

const scenario = async (url: string) => {
  const project = await makeProject({}, { DATABASE_URL: url })
  onTestFinished(project.remove)
  const db = new pg.Pool({ connectionString: url, allowExitOnIdle: true }).on("error", () => {})
  const body = `
      const { rows } = await ctx.db.query("insert into app__demo.calls (slot, pid) values ($1, $2) returning id", [params.scheduledFor, process.pid])
      if (rows[0].id === 2) await new Promise(() => {})`
  const table = { "migrations/001.sql": "create table calls (id serial, slot text, pid int)" }
  await project.json("migrate")

  // The database's clock is the engine's only one, so moving it spares the test the waits.
  const setClock = (time: string) =>
    db.query(`create or replace function cronqueue.now() returns timestamptz language sql stable
        as $$ select statement_timestamp() + interval '${Date.parse(time) - Date.now()} milliseconds' $$`)
  await setClock("2030-01-07T08:59:00Z")
  const servers = await Promise.all([project.serve(), project.serve()])
  await project.json(
    "plugins",
    "install",
    pluginRunning(body, { scheduledJobs: [job({ schedule: "*/5 * * * *" })] }, table),
  )

  const calls = async () =>
    (await db.query<{ slot: string; pid: number }>("select * from app__demo.calls order by id")).rows
  const api = (path: string, method = "GET") =>
    fetch(new URL(`/api/v1/plugins/demo/jobs/work/${path}`, servers.find(({ child }) => !child.killed)!.url), {
      method,
    })
  const runs = async () => ((await (await api("runs")).json()) as Array<object>).toReversed()
  // Turning on a job that is on changes nothing, but it wakes every instance's scheduler.
  const jumpTo = (time: string) => setClock(time).then(() => api("enable", "POST"))
  const eventually = <A>(read: () => Promise<A>) => expect.poll(read, { timeout: 60_000 })

  await jumpTo("2030-01-07T09:00:00Z")
  await eventually(runs).toMatchObject([{ status: "success" }])
  await jumpTo("2030-01-07T09:05:00Z")
  await eventually(calls).toHaveLength(2)

  const { pid } = (await calls())[1]!
  await servers.find(({ child }) => child.pid === pid)!.stop("SIGKILL")
  await jumpTo("2030-01-07T09:06:00Z")
  await eventually(runs).toMatchObject([{}, { status: "failed", error: expect.stringMatching(/^Interrupted/) }])

  await jumpTo("2030-01-07T09:10:00Z")
  await eventually(runs).toMatchObject([{ status: "success" }, { status: "failed" }, { status: "success" }])
  expect((await calls()).map(({ slot }) => slot.slice(11, 16))).toEqual(["09:00", "09:05", "09:10"])
}

it.live.skipIf(!hasPostgres)(
  "two instances run a slot once, a run that is killed fails as Interrupted, and the next slot runs",
  () => Effect.flatMap(migratedPostgresUrl, (url) => Effect.promise(() => scenario(url))),
)
