export { enqueued, runs } from "../testing/records.ts"
export {
  advance,
  advanceTo,
  crash,
  killActor,
  layer,
  outage,
  run,
  settle,
  start,
  stop,
  tick,
} from "../testing/test-engine.ts"
