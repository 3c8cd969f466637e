export { declare, make } from "../services/queue/job.ts"
export { Failure } from "../domain/job-failure.ts"
