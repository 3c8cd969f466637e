export { check, grant, layer, list, revoke } from "../services/people/entitlements.ts"
