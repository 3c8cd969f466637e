import { type Handler, type NewJob, type Payload, type Queue, usualSlots } from "./queue.ts"

interface Producer {
  add(name: string, data: Payload): Promise<unknown>
  addBulk(jobs: { name: string; data: Payload }[]): Promise<unknown>
  getJobCountByTypes(...types: ("waiting" | "active")[]): Promise<number>
}

const adapt = (queue: Producer, work: Queue["work"]): Queue => ({
  enqueue: ({ payload }) => queue.add("work", payload),
  enqueueMany: (jobs: readonly NewJob[]) => queue.addBulk(jobs.map(({ payload }) => ({ name: "work", data: payload }))),
  work,
  isDrained: async () => (await queue.getJobCountByTypes("waiting", "active")) === 0,
})

const processor = (handler: Handler) => (job: { data: Payload }) => handler(job.data)

export async function openBullmqOnRedis(url: string): Promise<Queue> {
  const bullmq = await import("bullmq")
  const connection = { url }
  const queue = new bullmq.Queue("work", { connection })
  await queue.waitUntilReady()
  return adapt(queue, (handler, { slots = usualSlots }) =>
    new bullmq.Worker("work", processor(handler), { connection, concurrency: slots }).waitUntilReady(),
  )
}

export async function openBullmqOnPostgres(url: string): Promise<Queue> {
  const { createPostgresBackend, ...bullmq } = await import("bullmq")
  const connection = { connectionString: url, max: 25, migrate: true }
  const queue = new bullmq.Queue("work", { connection }, createPostgresBackend).on("error", console.error)
  await queue.waitUntilReady()
  return adapt(queue, (handler, { slots = usualSlots }) =>
    new bullmq.Worker("work", processor(handler), { connection, concurrency: slots }, createPostgresBackend)
      .on("error", console.error)
      .waitUntilReady(),
  )
}
