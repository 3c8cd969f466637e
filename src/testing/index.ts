// `cronqueue/testing`

/** The real engine on a throwaway database and a test clock. */
export * as TestEngine from "./test-engine-exports.ts"
export type { ActorName } from "../programs/actors/supervise.ts"
export type { TestKit } from "./kit.ts"
export { type PluginContext, pluginContext, type PluginContextOptions } from "./plugin-context.ts"
export type { TestJob, TestRun } from "./records.ts"
export type { TestEngineOptions } from "./test-engine.ts"
