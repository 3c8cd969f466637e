import { defineConfig } from "vitest/config"
import { entryPoints } from "./scripts/entry-points.ts"
import { noOutsideServices } from "./test/support/outside-services.ts"
import { SlowFirst } from "./test/support/slow-first.ts"

// Vitest needs this to print a failure, and Node 20 lacks it.
if (!("groupBy" in Map)) {
  const groupBy = <A, K>(items: Iterable<A>, keyOf: (item: A) => K) =>
    [...items].reduce(
      (groups, item) => groups.set(keyOf(item), [...(groups.get(keyOf(item)) ?? []), item]),
      new Map<K, A[]>(),
    )
  Object.assign(Map, { groupBy })
}

export default defineConfig({
  // The examples import the package by its name.
  resolve: { alias: entryPoints.map(({ name, source }) => ({ find: new RegExp(`^${name}$`), replacement: source })) },
  test: {
    include: ["test/**/*.test.ts"],
    exclude: ["**/fixtures/**"],
    env: noOutsideServices,
    globalSetup: ["test/support/global-setup.ts", "test/support/scratch-folder.ts"],
    // Much of a test's time is spent waiting for servers and child processes.
    maxWorkers: 3,
    sequence: { sequencer: SlowFirst },
    // Files share their worker's modules and embedded databases, each of which takes seconds to load.
    isolate: false,
    execArgv: ["--wasm-tiering-budget=1000000000"],
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
})
