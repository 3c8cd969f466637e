import { once } from "node:events"
import { setTimeout as sleep } from "node:timers/promises"
import { type Child, startChild } from "../support/child.ts"
import { within } from "../support/time.ts"
import type { Journal } from "./journal.ts"
import type { Proxy } from "./proxy.ts"
import type { WorkerMethods, WorkerSetup } from "./worker-process.ts"

export type WorkerOptions = Pick<WorkerSetup, "schedules" | "upgraded" | "poisoned" | "leaseMs"> & {
  readonly skewMs?: number
}

/** Longer than any fault that may strike a process while it starts. */
const longestStartMs = 90_000

/** One place in the fleet, filled by one process after another, as a supervisor would. */
export class Worker {
  /** Names the present process. */
  name = ""
  child!: Child<WorkerMethods>
  /** Every process that has filled the place, by name. */
  readonly processes = new Map<string, Child<WorkerMethods>>()
  readonly proxy: Proxy
  readonly #place: string
  readonly #journal: Journal
  #setup: Omit<WorkerSetup, "name"> & WorkerOptions
  #retired = false
  #lastFault: Promise<unknown> = Promise.resolve()

  constructor(place: string, proxy: Proxy, journal: Journal, setup: Omit<WorkerSetup, "name"> & WorkerOptions) {
    this.#place = place
    this.proxy = proxy
    this.#journal = journal
    this.#setup = setup
  }

  get isAlive(): boolean {
    return this.child.process.connected
  }

  /** Starts a new process. A start fails while the database is down, and is tried again. */
  async start(changes: WorkerOptions = {}): Promise<void> {
    this.#setup = { ...this.#setup, ...changes }
    for (let tries = 1; !this.#retired; tries++) {
      this.name = `${this.#place}.${this.processes.size + 1}`
      this.child = startChild(new URL("worker-process.ts", import.meta.url), {
        env: { CHAOS_SKEW_MS: String(this.#setup.skewMs ?? 0) },
        inline: true,
      })
      this.processes.set(this.name, this.child)
      try {
        const started = this.child.call.start({ ...this.#setup, name: this.name }).then(() => true)
        if (await within(longestStartMs, started)) return
      } catch (error) {
        await this.kill()
        if (tries === 10) throw error
        await sleep(500)
        continue
      }
      throw new Error(`${this.name} neither started nor failed in ${longestStartMs / 1000} s.`)
    }
  }

  async kill(): Promise<void> {
    this.#journal.write({ event: "struck", process: this.name, halted: true })
    await this.child.kill()
  }

  /** Ends it for good, without excusing what it did before. */
  async retire(): Promise<void> {
    this.#retired = true
    await this.child.kill()
  }

  /** Asks it to shut down. That excuses nothing, unless another fault keeps it from storing its last outcomes. */
  async terminate(): Promise<void> {
    if (this.child.process.kill("SIGTERM")) await once(this.child.process, "exit")
    if (this.child.output().includes("did not answer at shutdown")) await this.kill()
  }

  /** Runs a fault that may cost the process its lease. */
  async strike(how: { readonly halted: boolean }, fault: () => Promise<unknown>): Promise<void> {
    this.#journal.write({ event: "struck", process: this.name, ...how })
    await fault()
    this.#journal.write({ event: "released", process: this.name })
  }

  /** Faults on one worker take turns: a frozen process cannot also be asked to block. */
  inTurn(fault: () => Promise<unknown>): Promise<unknown> {
    return (this.#lastFault = this.#lastFault.then(fault))
  }
}
