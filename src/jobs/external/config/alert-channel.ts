import { Alerts } from "../../../index.ts"
import type { AlertConfig } from "./schema.ts"

/** Throws an `InvalidSetting` for a bad address. */
export const alertChannel = (name: string, { url, format, smtp = "", from = "", to = [], label }: AlertConfig) =>
  url === undefined ? Alerts.mail({ name, label, smtp, from, to }) : Alerts.webhook(url, { name, label, format })
