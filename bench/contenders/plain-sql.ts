import { EventEmitter, once } from "node:events"
import pg from "pg"
import { runInParallel } from "./in-parallel.ts"
import { type Handler, type Payload, type Queue, usualSlots } from "./queue.ts"

const tables = `
  create table if not exists job (
    id bigint generated always as identity primary key, running boolean not null default false, payload jsonb not null
  ) with (fillfactor = 45);
  create table if not exists history (id bigint primary key, payload jsonb not null, finished_at timestamptz not null)`

const claim = `
  with claimed as (
    update job set running = true
    where ctid = any(array(select ctid from job where not running order by id limit 1000 for update skip locked))
    returning id, payload)
  select array_agg(id)::text as ids, json_agg(payload) as payloads from claimed`

const finish = `
  with done as (delete from job where id = any($1::bigint[]) returning id, payload)
  insert into history select id, payload, now() from done`

/** Not a queue that anyone should use: the least work that stores a job durably, claims it and keeps its history. */
export async function openPlainSql(url: string): Promise<Queue> {
  const pool = new pg.Pool({ connectionString: url, max: 25 })
  await pool.query(tables)
  const arrivals = new EventEmitter()

  const loop = async (handler: Handler) => {
    for (let arrival = once(arrivals, "job"); ;) {
      const { rows } = await pool.query<{ ids: string; payloads: Payload[] | null }>({ name: "claim", text: claim })
      if (rows[0]?.payloads) {
        await runInParallel(rows[0].payloads, usualSlots / 2, handler)
        await pool.query(finish, [rows[0].ids])
      } else {
        await arrival
        arrival = once(arrivals, "job")
      }
    }
  }

  const enqueueMany: Queue["enqueueMany"] = (jobs) =>
    pool.query({
      name: "enqueue",
      text: `with added as (insert into job (payload) select jsonb_array_elements($1)) select pg_notify('job', '')`,
      values: [JSON.stringify(jobs.map(({ payload }) => payload))],
    })

  return {
    enqueue: (job) => enqueueMany([job]),
    enqueueMany,
    work: async (handler) => {
      const listener = await pool.connect()
      await listener.on("notification", () => arrivals.emit("job")).query("listen job")
      void Promise.all([loop(handler), loop(handler)])
    },
    isDrained: async () => (await pool.query("select from job order by id desc limit 1")).rowCount === 0,
  }
}
