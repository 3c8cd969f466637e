export { ics, list, make, sql } from "../services/schedules/calendar.ts"
