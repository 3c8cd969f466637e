export { forget, list, make, refresh, sql, sync, untyped } from "../services/schedules/source.ts"
