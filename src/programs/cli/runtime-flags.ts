import { setFlagsFromString } from "node:v8"

const flags = [
  // V8 sizes its heap by the machine: on a large one, a busy worker with 40 MB of live data would hold 300 MB.
  "--semi-space-growth-factor=1",
  "--heap-growing-percent=100",
  // Optimises only the embedded database's hottest code. By default a short command spends seconds on the rest.
  "--wasm-tiering-budget=1000000000",
  // After a large file has been read, this compiler's thread can wait for a garbage collection while `process.exit`
  // waits for the thread. The command would then never end.
  "--no-concurrent-sparkplug",
]

/** Tunes V8 for the whole process, which is the binary's to do and never the library's. */
export const setRuntimeFlags = (): void => flags.forEach((flag) => setFlagsFromString(flag))
