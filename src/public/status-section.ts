export { make } from "../services/status-section.ts"
