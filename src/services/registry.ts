import { Context, Effect, Layer } from "effect"
import { DuplicateName } from "../domain/errors.ts"
import type { JobDefinition } from "../domain/job-definition.ts"
import type { Text } from "../domain/text.ts"
import { Precedence, type RegisteredHandler } from "./handler.ts"

/** A kind of named thing that an app's layers register. */
export interface Collection<A> {
  readonly kind: string
  readonly _value?: A
}

export const collectionOf = <A>(kind: string): Collection<A> => ({ kind })

export const SectionKind = collectionOf<Effect.Effect<StatusSectionContent, unknown>>("status section")

/** The job type that is bound to each event. */
export const HookKind = collectionOf<string>("hook")

/** What an app has registered. Filled while its Layer is built, and only read after that. */
export class Registrations {
  readonly handlers = new Map<string, RegisteredHandler>()
  /** The types of the handlers, and those that were only declared. */
  readonly types = new Map<string, JobDefinition>()
  readonly #collections = new Map<string, Map<string, unknown>>()
  /** Duplicates are kept for start-up to report, so that an app's Layer has no error of ours in its type. */
  readonly duplicates: Array<DuplicateName> = []

  /** The engine's context with the app's outputs: where replaced parts are looked up. */
  context: Context.Context<never> = Context.empty()
  readonly #declared = new Map<string, JobDefinition>()

  all<A>({ kind }: Collection<A>): Map<string, A> {
    const collection = this.#collections.get(kind) ?? new Map<string, unknown>()
    this.#collections.set(kind, collection)
    return collection as Map<string, A>
  }

  get sections() {
    return this.all(SectionKind)
  }

  add<A>(collection: Collection<A>, name: string, value: A): Effect.Effect<void> {
    return Effect.sync(() => {
      const all = this.all(collection)
      if (all.has(name)) this.duplicates.push(new DuplicateName({ kind: collection.kind, duplicate: name }))
      all.set(name, value)
    })
  }

  addHandler(handler: RegisteredHandler): void {
    const { name } = handler.definition
    const rival = this.handlers.get(name)
    if (rival?.precedence === handler.precedence) {
      this.duplicates.push(new DuplicateName({ kind: "handler", duplicate: name }))
    }
    if (handler.precedence === Precedence.fallback) this.declare(handler.definition)
    if (rival === undefined || rival.precedence < handler.precedence) this.handlers.set(name, handler)
  }

  declare(definition: JobDefinition): void {
    this.#declared.set(definition.name, definition)
  }

  /** Ends registration. A handler for a declared type keeps the title, switch, expiry and priority that it leaves unset. */
  seal(context: Context.Context<never>): void {
    this.context = context
    for (const [name, definition] of this.#declared) this.types.set(name, definition)
    for (const [name, handler] of this.handlers) {
      const declared = this.#declared.get(name)?.options
      const own = handler.definition.options
      const options = {
        ...own,
        title: own.title ?? declared?.title,
        switch: own.switch ?? declared?.switch,
        expiry: own.expiry ?? declared?.expiry,
        priority: own.priority ?? declared?.priority,
      }
      const definition = { ...handler.definition, options }
      this.handlers.set(name, { ...handler, definition })
      this.types.set(name, definition)
    }
  }
}

/** Required by the Layers of handlers, sources and steps. `Engine.layer` provides it to its argument. */
export class Registry extends Context.Service<Registry, Registrations>()("cronqueue/Registry") {}

/** A Layer that registers an Effect, bound to the services that the Layer is built with. */
export const registerEffect = <Entry, A, E, R>(
  collection: Collection<Entry>,
  name: string,
  effect: Effect.Effect<A, E, R>,
  toEntry: (bound: Effect.Effect<A, E>) => Entry,
): Layer.Layer<never, never, Registry | R> =>
  Layer.effectDiscard(
    Effect.flatMap(Effect.context<R>(), (context) =>
      Registry.use((registry) => registry.add(collection, name, toEntry(Effect.provideContext(effect, context)))),
    ),
  )

/** What a host or a pack adds to the status page. */
export interface StatusSectionContent {
  readonly title: Text
  readonly lines: ReadonlyArray<string>
  /** Faults: with any, `cronqueue status` exits 1. */
  readonly problems?: ReadonlyArray<Text> | undefined
  readonly warnings?: ReadonlyArray<Text> | undefined
  /** Shown in the JSON form only. */
  readonly data?: unknown
}
