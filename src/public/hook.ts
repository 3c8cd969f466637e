export { bind, declare, emit, isBound } from "../services/notifications/hook.ts"
