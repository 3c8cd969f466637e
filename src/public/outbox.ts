export { add, list, markFailed, markSent, prune, requeueStuck, retry, take } from "../services/notifications/outbox.ts"
