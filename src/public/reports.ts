export { activity, openFailures } from "../services/reports/activity.ts"
export { integrity } from "../services/reports/integrity.ts"
