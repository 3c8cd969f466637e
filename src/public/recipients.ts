export { administrators, layer, list, ofTenant, remove, save, withIds } from "../services/people/recipients.ts"
