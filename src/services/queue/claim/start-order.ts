// The database chooses which jobs a claim gets. Those that are fetched ahead start one after another, so the order among
// them has to be as fair as the choice was.

interface Startable {
  readonly id: number
  readonly waitedMs: number
  readonly tenant: string | null
  readonly band: number | null
}

const Band = { plain: 0, pipeline: 1, batch: 2 } as const

/** Batch items get every other start, and pipeline jobs every other one of the rest. */
const bandCycle = [Band.batch, Band.pipeline, Band.batch, Band.plain]

/** Each tenant's oldest job, then each one's second, and so on. */
const tenantsInTurn = <Job extends Startable>(jobs: Array<Job>): Array<Job> => {
  jobs.sort((a, b) => b.waitedMs - a.waitedMs || a.id - b.id)
  if (jobs.every(({ tenant }) => tenant === jobs[0]!.tenant)) return jobs
  const rounds: Array<Array<Job>> = []
  const counts = new Map<string | null, number>()
  for (const job of jobs) {
    const round = counts.get(job.tenant) ?? 0
    counts.set(job.tenant, round + 1)
    ;(rounds[round] ??= []).push(job)
  }
  return rounds.flat()
}

const bandsInTurn = <Job extends Startable>(jobs: Array<Job>): Array<Job> => {
  if (jobs.every(({ band }) => band === jobs[0]!.band)) return jobs
  const ordered = jobs.filter(({ band }) => band === null)
  const byBand = Object.values(Band).map((wanted) => jobs.filter(({ band }) => band === wanted).values())
  while (ordered.length < jobs.length) {
    for (const band of bandCycle) {
      const job = byBand[band]!.next().value
      if (job !== undefined) ordered.push(job)
    }
  }
  return ordered
}

/** Puts a claim's jobs in order. Each block is of one band and priority, and higher priorities come first. */
export const inStartOrder = <Job extends Startable>(blocks: ReadonlyArray<Array<Job>>): Array<Job> =>
  bandsInTurn(blocks.length === 1 ? tenantsInTurn(blocks[0]!) : blocks.flatMap(tenantsInTurn))
