export { add, layer, list, members, remove } from "../services/people/groups.ts"
