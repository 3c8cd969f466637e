export { channel, mail, webhook } from "../services/alerts/channels.ts"
export { list, test } from "../services/alerts/deliver.ts"
