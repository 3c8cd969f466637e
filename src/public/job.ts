export { declare, make } from "../services/queue/job.ts"
