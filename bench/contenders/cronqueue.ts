import pg from "pg"
import { built } from "../support/built.ts"
import type { Manner, NewJob, Queue } from "./queue.ts"

/** `location` is a PostgreSQL URL, or a folder for the embedded database. */
export async function openCronqueue(location: string): Promise<Queue> {
  const { Effect, Layer, ManagedRuntime, Schema } = await import("effect")
  const { SqlClient } = await import("effect/sql")
  const { Batches, Database, Engine, Job, Jobs, Migrations } = await built()

  const payload = Schema.Struct({ n: Schema.Number, text: Schema.optional(Schema.String) })
  const Work = Job.make("work", { payload })
  const Limited = Job.make("limited", { payload, concurrency: 2, rate: { limit: 10, per: "1 second" } })
  const numbered: (typeof Work)[] = []
  const numberedType = (type: number) => (numbered[type] ??= Job.make(`work-${type}`, { payload }))

  const database = URL.canParse(location) ? Database.postgres(location) : Database.embedded({ dataDir: location })
  const storage = Layer.provideMerge(Migrations.layer(Migrations.engine), database)
  const client = ManagedRuntime.make(Layer.provideMerge(Engine.client, storage))
  const sql = await client.runPromise(Effect.service(SqlClient.SqlClient))

  // Jobs that are meant to stay are enqueued before the others, so the newest job tells whether any other is left.
  const text = `select from (select type, run_at from cronqueue.job order by id desc limit 1) newest
    where type <> 'limited' and run_at < now() + interval '1 hour'`
  // The peers are asked through `pg`. Through Effect, the asking itself would slow the end of a short drain.
  const pool = URL.canParse(location) ? new pg.Pool({ connectionString: location, idleTimeoutMillis: 0 }) : undefined
  pool?.on("error", console.error)
  const newestIfDue = async () => (await pool?.query(text))?.rows ?? client.runPromise(sql.unsafe(text))

  const enqueueMany = (jobs: readonly NewJob[], manner?: Manner): Promise<unknown> => {
    switch (manner) {
      case "batch":
        return client.runPromise(
          Batches.create({
            name: "import",
            items: jobs.map((job) => Work.request(job.payload, { tenant: job.tenant })),
          }),
        )
      case "limited":
        return client.runPromise(Limited.enqueueMany(jobs))
      case "tomorrow":
        return client.runPromise(Work.enqueueMany(jobs.map((job) => ({ ...job, delay: "1 day" }))))
      case undefined:
        if (jobs[0]?.type === undefined) return client.runPromise(Work.enqueueMany(jobs))
        return client.runPromise(
          Jobs.enqueueMany(jobs.map((job) => numberedType(job.type ?? 0).request(job.payload, { tenant: job.tenant }))),
        )
    }
  }

  return {
    enqueue: (job) => client.runPromise(Work.enqueue(job.payload, { tenant: job.tenant })),
    enqueueMany,
    work: (handler, { slots, limited, types = 0, perCall }) => {
      const app = Layer.mergeAll(
        perCall === undefined
          ? Work.toLayer(handler)
          : Work.toLayerMany({ size: perCall }, async (jobs) => {
              for (const job of jobs) await handler(job.payload)
            }),
        ...Array.from({ length: types }, (_, type) => numberedType(type).toLayer(handler)),
        ...(limited ? [Limited.toLayer(async () => {})] : []),
      )
      const engine = Engine.layer(app, slots ? { concurrency: slots } : {})
      return ManagedRuntime.make(Layer.provide(engine, Layer.succeed(SqlClient.SqlClient, sql))).runPromise(Effect.void)
    },
    isDrained: async () => (await newestIfDue()).length === 0,
  }
}
