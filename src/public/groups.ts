export { add, layer, list, members, remove } from "../services/tenants/groups.ts"
