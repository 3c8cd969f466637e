export { check, grant, layer, list, revoke } from "../services/tenants/entitlements.ts"
