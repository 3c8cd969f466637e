export { draw } from "../services/limits/rate.ts"
