export { draw } from "../services/tenants/rate.ts"
