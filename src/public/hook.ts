export { bind, emit, isBound } from "../services/hook.ts"
