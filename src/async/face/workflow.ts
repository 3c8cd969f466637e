import type { Duration, Enqueueable, Policy, Retries } from "./options.ts"
import { type Part, partOf } from "./part.ts"
import type { OutputOf, StandardSchema } from "./standard-schema.ts"

/** The schema of each signal's value, by the signal's name. `null` takes any JSON. */
export type Signals = { readonly [name: string]: StandardSchema | null }

/** What defines a workflow. */
export interface WorkflowOptions<
  Input = unknown,
  Payload = Input,
  Returned = unknown,
  Result = Returned,
  Declared extends Signals = Signals,
> extends Policy {
  /** Checks the payload's JSON at the start, and again before each replay. Default: any JSON. */
  readonly payload?: StandardSchema<Input, Payload> | undefined
  readonly result?: StandardSchema<Returned, Result> | undefined
  /** One key gives one execution, across tenants, until it is pruned. Without it every start gives a new one. */
  readonly key?: ((payload: NoInfer<Payload>) => string) | undefined
  /** The signals that it can be sent. */
  readonly signals?: Declared | undefined
  /** For one step. Default 600 seconds. One that takes longer is tried once more, and then the execution halts. */
  readonly timeout?: Duration | undefined
}

type Json<Value> = Value extends { toJSON(): infer Written }
  ? Written
  : Value extends object
    ? { [Name in keyof Value]: Json<Value[Name]> }
    : Value

/** A value as it comes back from JSON: a date is text, and `undefined` is `null`. */
export type Stored<Value> = Value extends void ? null : Json<Value>

/** One attempt at a step. */
export interface StepRun {
  /** From 1. */
  readonly attempt: number
  /** The same for every attempt at this step of this execution. Give it to a service that must not act twice. */
  readonly idempotencyKey: string
  /** Aborts at a timeout, a shutdown or the loss of the lease. */
  readonly signal: AbortSignal
  /** Adds a line to the log of the execution's job. */
  readonly log: (message: string) => void
}

/** How a step is retried and undone. */
export interface StepOptions<Value = unknown> extends Retries {
  /** Runs if the workflow later fails or is cancelled, as a step of its own. The latest step is undone first. */
  readonly undo?: ((result: Stored<Value>, step: StepRun) => unknown) | undefined
}

/** What a workflow's function is given. Everything that it awaits should come from here. */
export interface Flow<Declared extends Signals = Signals> {
  /** The execution's id. */
  readonly id: string
  readonly tenant: string | null
  /** Runs `work` and stores its result, which a replay gets without running it. Rejects with a `StepError`. */
  readonly step: <Value>(
    name: string,
    work: (step: StepRun) => PromiseLike<Value> | Value,
    options?: StepOptions<NoInfer<Value>>,
  ) => Promise<Stored<Value>>
  /** Waits, across restarts. Past a minute it holds no slot meanwhile. */
  readonly sleep: (name: string, duration: Duration) => Promise<void>
  /** Waits for a signal, and gives its value. One that was sent earlier is kept. After `timeout` it gives undefined. */
  readonly signal: {
    <Name extends keyof Declared & string>(name: Name): Promise<OutputOf<Declared[Name]>>
    <Name extends keyof Declared & string>(
      name: Name,
      options: { readonly timeout: Duration },
    ): Promise<OutputOf<Declared[Name]> | undefined>
  }
  /** Runs another workflow and gives its result. It is cancelled with this one. */
  readonly child: <Input, Result>(
    name: string,
    workflow: Startable<Input, Result>,
    payload: NoInfer<Input>,
  ) => Promise<Result>
  /** Marks a change of the code. False in an execution that passed this place before the change, and true in all others. */
  readonly changed: (name: string) => Promise<boolean>
}

/** A workflow, as whoever starts, signals or awaits it sees it. */
export interface Startable<Input = never, Result = unknown, Declared extends Signals = Signals> extends Enqueueable<
  Input,
  Result
> {
  readonly name: string
  readonly signals: Declared
}

/** A function of many steps that survives crashes and deploys, and can wait for days. */
export interface Workflow<
  Input = unknown,
  Payload = Input,
  Returned = unknown,
  Result = Returned,
  Declared extends Signals = Signals,
> extends Startable<Input, Result, Declared> {
  /** Gives it its code, for `work`. */
  readonly handle: (code: (payload: Payload, flow: Flow<Declared>) => PromiseLike<Returned>) => Part
}

/** Defines a workflow. The name is stored with each execution, so keep it stable. */
export const workflow = <
  Input = unknown,
  Payload = Input,
  Returned = unknown,
  Result = Returned,
  Declared extends Signals = {},
>(
  name: string,
  options: WorkflowOptions<Input, Payload, Returned, Result, Declared> = {},
): Workflow<Input, Payload, Returned, Result, Declared> => {
  const self: Workflow<Input, Payload, Returned, Result, Declared> = {
    name,
    type: `workflow:${name}`,
    options,
    signals: options.signals ?? ({} as Declared),
    request: (payload, more) => ({ job: self, payload, options: more }),
    handle: (handler) => partOf({ kind: "workflow", of: self, handler }),
  }
  return self
}
