import { built } from "../support/built.ts"
import type { Manner, NewJob, Queue } from "./queue.ts"

/** `location` is a PostgreSQL URL, or a folder for the embedded database. */
export async function openCronqueue(location: string): Promise<Queue> {
  const { Effect, Layer, ManagedRuntime, Schema } = await import("effect")
  const { SqlClient } = await import("effect/sql")
  const { Batches, Database, Engine, Job, Migrations } = await built()

  const payload = Schema.Struct({ n: Schema.Number, text: Schema.optional(Schema.String) })
  const Work = Job.make("work", { payload })
  const Limited = Job.make("limited", { payload, concurrency: 2, rate: { limit: 10, per: "1 second" } })

  const database = URL.canParse(location) ? Database.postgres(location) : Database.embedded({ dataDir: location })
  const storage = Layer.provideMerge(Migrations.layer(Migrations.engine), database)
  const client = ManagedRuntime.make(Layer.provideMerge(Engine.client, storage))
  const sql = await client.runPromise(Effect.service(SqlClient.SqlClient))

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
        return client.runPromise(Work.enqueueMany(jobs))
    }
  }

  return {
    enqueue: (job) => client.runPromise(Work.enqueue(job.payload, { tenant: job.tenant })),
    enqueueMany,
    work: (handler, { slots, limited }) => {
      const work = Work.toLayer((job) => handler(job) ?? Effect.void)
      const app = limited
        ? Layer.merge(
            work,
            Limited.toLayer(() => Effect.void),
          )
        : work
      const engine = Engine.layer(app, slots ? { concurrency: slots } : {})
      return ManagedRuntime.make(Layer.provide(engine, Layer.succeed(SqlClient.SqlClient, sql))).runPromise(Effect.void)
    },
    isDrained: async () => {
      const left = await client.runPromise(sql`
        (select from cronqueue.job where state = 'running' and type = 'work' order by worker_id limit 1) union all
        (select from cronqueue.job where state = 'ready' and type = 'work' order by band limit 1)`)
      return left.length === 0
    },
  }
}
