export { setWeight, weights } from "../services/tenants/tenants.ts"
