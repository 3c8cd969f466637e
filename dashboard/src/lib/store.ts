import { useSyncExternalStore } from "react"

/** A value outside React that components can watch. */
export interface Store<A> {
  readonly get: () => A
  readonly set: (value: A) => void
  readonly subscribe: (listener: () => void) => () => void
}

export function createStore<A>(initial: A): Store<A> {
  let current = initial
  const listeners = new Set<() => void>()
  return {
    get: () => current,
    set(value) {
      current = value
      for (const listener of listeners) listener()
    },
    subscribe(listener) {
      listeners.add(listener)
      return () => listeners.delete(listener)
    },
  }
}

export function useStore<A>(store: Store<A>): A {
  return useSyncExternalStore(store.subscribe, store.get)
}
