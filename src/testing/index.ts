export * as TestEngine from "./test-engine.ts"
export type { TestKit } from "./kit.ts"
export type { TestJob, TestRun } from "./records.ts"
export type { ActorName } from "../programs/actors/supervise.ts"
