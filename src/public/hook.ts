export { bind, emit, isBound } from "../services/notifications/hook.ts"
