import { Deferred, Effect } from "effect"

interface Waiter {
  readonly check: () => void
}

/** State that others can wait on. Its owner keeps it private, and its own methods tell of each change. */
export class Watched {
  // Replaced rather than changed, because a waiter that is woken may start or stop waiting at once.
  #waiters: ReadonlyArray<Waiter> = []
  #isMuted = false

  protected changed(): void {
    if (!this.#isMuted) for (const waiter of this.#waiters) waiter.check()
  }

  /** Tells of all the changes during `effect` at its end. Checking every waiter costs more than a quick job does. */
  static tellingOnce(owners: ReadonlyArray<Watched>, effect: Effect.Effect<void>): Effect.Effect<void> {
    const mute = Effect.sync(() => {
      for (const owner of owners) owner.#isMuted = true
    })
    const tell = Effect.sync(() => {
      for (const owner of owners) owner.#isMuted = false
      for (const owner of owners) owner.changed()
    })
    return Effect.ensuring(Effect.andThen(mute, effect), tell)
  }

  /** Waits until a condition holds that depends only on these owners' state. */
  static until(owners: ReadonlyArray<Watched>, condition: () => boolean): Effect.Effect<void> {
    return Effect.suspend(() => {
      if (condition()) return Effect.void
      const met = Deferred.makeUnsafe<void>()
      const stop = () => {
        for (const owner of owners) owner.#waiters = owner.#waiters.filter((other) => other !== waiter)
      }
      const waiter: Waiter = {
        check: () => {
          if (!condition()) return
          stop()
          Deferred.doneUnsafe(met, Effect.void)
        },
      }
      for (const owner of owners) owner.#waiters = [...owner.#waiters, waiter]
      return Effect.onInterrupt(Deferred.await(met), () => Effect.sync(stop))
    })
  }
}
