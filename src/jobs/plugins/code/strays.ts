import { AsyncLocalStorage } from "node:async_hooks"

/** Told about an error that plugin code left uncaught. */
export type OnStray = (error: unknown, kind: "rejection" | "exception") => void

const owner = new AsyncLocalStorage<OnStray | undefined>()

// Any listener turns off Node's default of exiting, so errors that are not a plugin's are raised again.
const onRejection = (error: unknown) => {
  const report = owner.getStore()
  if (report !== undefined) report(error, "rejection")
  else if (process.listenerCount("unhandledRejection") === 1) throw error
}

const onException = (error: unknown) => {
  const report = owner.getStore()
  if (report !== undefined) return report(error, "exception")
  if (process.listenerCount("uncaughtException") > 1) return
  process.off("uncaughtException", onException)
  process.nextTick(() => {
    throw error
  })
}

/**
 * Runs plugin code so that a promise it never awaits, or a timer that throws, cannot end the process.
 *
 * The listeners stay for good: such an error can come long after its run.
 */
export const containing = <A>(onStray: OnStray, pluginCode: () => A): A => {
  if (!process.listeners("unhandledRejection").includes(onRejection)) {
    process.on("unhandledRejection", onRejection).on("uncaughtException", onException)
  }
  return owner.run(onStray, pluginCode)
}

/** Calls the engine on a plugin's behalf, so that the fibers it wakes are not taken for the plugin's. */
export const outsidePlugin = <A>(engineCode: () => A): A => owner.run(undefined, engineCode)
