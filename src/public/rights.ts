export { adopt, allows, allowsGroup, filter, hasFeature, only, tenants, unlimited } from "../services/rights.ts"
