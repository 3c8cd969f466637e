// `cronqueue/plugins`: Racona plugins' scheduled jobs, as one more source and handler.
export { pluginsPack } from "./pack.ts"
/** Installs, switches and runs plugins. */
export * as Plugins from "./plugins.ts"
export { type Fault, PackageRefused, PluginInactive, PluginNotFound } from "./shared/errors.ts"
export type { Installation, Plugin, PluginJob, PluginRun } from "./shared/views.ts"

// What a plugin's own code sees
export { PluginFileError } from "./context/files.ts"
export type {
  Db,
  DbClient,
  EmailRequest,
  FileInfo,
  Files,
  JobContext,
  JobHandler,
  JobParams,
  JobResult,
  Logger,
  NotificationRequest,
  QueryResult,
  SaveFileRequest,
  SendResult,
} from "./shared/contract.ts"
