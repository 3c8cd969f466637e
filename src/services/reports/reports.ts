export { activity, openFailures } from "./activity.ts"
export { integrity } from "./integrity.ts"
