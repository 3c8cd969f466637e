/** `cronqueue/plugins`: Racona plugins' scheduled jobs, as one more source and handler. */
export { PluginsApi } from "./api.ts"
export { PluginFileError } from "./context/files.ts"
export type * from "./contract.ts"
export { type Fault, PackageRefused, PluginInactive, PluginNotFound } from "./errors.ts"
export { pluginsPack } from "./pack.ts"
export * as Plugins from "./plugins.ts"
export { Installation, Plugin, PluginJob, PluginRun } from "./views.ts"
