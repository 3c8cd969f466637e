import * as Alerts from "../../../services/alerts/deliver.ts"
import { AlertsApi } from "../api/alerts.ts"
import { implement } from "../endpoint/implement.ts"

export const alertsApi = implement(AlertsApi, { list: () => Alerts.list, test: () => Alerts.test })
