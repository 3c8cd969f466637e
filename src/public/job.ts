export { declare, make } from "../services/job.ts"
