import type { Branding } from "../shared/branding.ts"
import type { JobContext, Permission } from "../shared/contract.ts"
import type { Template } from "../package/templates.ts"
import { type FileStore, makeFiles } from "./files.ts"
import { type CheckedNotification, makeEmail, makeNotifications, type RenderedEmail } from "./messages.ts"

/** Where a run's effects go: to the engine, to the development server's console, or to a test's arrays. */
export interface Host {
  readonly db: JobContext["db"]
  readonly sendEmail: (email: RenderedEmail) => Promise<string>
  readonly notify: (notification: CheckedNotification) => Promise<void>
  readonly files: FileStore
  readonly branding: Branding
}

/** What a context needs to know of a plugin. */
export interface Grants {
  readonly id: string
  readonly permissions: ReadonlyArray<Permission>
  readonly templates: ReadonlyMap<string, Template>
}

/** Builds `ctx`, with only the services that the plugin has permission for. */
export const makeContext = (
  { id, permissions, templates }: Grants,
  host: Host,
  run: Pick<JobContext, "trigger" | "triggeredBy" | "logger" | "signal" | "devMode">,
): JobContext => ({
  ...run,
  pluginId: id,
  userId: null,
  db: host.db,
  permissions: [],
  pluginPermissions: [...permissions],
  ...(permissions.includes("notifications") && {
    email: makeEmail(id, templates, host.branding, host.sendEmail),
    notifications: makeNotifications(host.notify),
  }),
  ...(permissions.includes("file_access") && { files: makeFiles(host.files) }),
})
