export { list, markRead, resolve, send } from "../services/notifications/notifications.ts"
