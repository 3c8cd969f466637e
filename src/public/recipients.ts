export { administrators, layer, list, ofTenant, remove, save, withIds } from "../services/tenants/recipients.ts"
