export {
  administrators,
  layer,
  list,
  ofTenant,
  remove,
  save,
  toTellOf,
  withIds,
} from "../services/people/recipients.ts"
