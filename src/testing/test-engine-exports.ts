// The members of the `TestEngine` namespace.
export { enqueued, runs } from "./records.ts"
export { advance, advanceTo, crash, killActor, layer, outage, run, settle, start, stop, tick } from "./test-engine.ts"
