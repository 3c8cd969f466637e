export {
  backfill,
  get,
  ledger,
  list,
  pause,
  remove,
  resume,
  runNow,
  set,
  why,
} from "../services/schedules/schedules.ts"
