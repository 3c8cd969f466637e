import { BaseSequencer, type TestSpecification } from "vitest/node"

/** The longest first. Those that mostly wait come early too, so that others can use the CPU meanwhile. */
const slow = [
  /\/test\/dashboard\//,
  /\/(connections|crash)\.test\.ts$/,
  /\/catalogue\.test\.ts$/,
  /\/test\/(docs|examples|programs\/cli|services\/(schedules|tenants))\//,
  /\/(command|endurance|sync)\.test\.ts$/,
]

const rankOf = ({ moduleId }: TestSpecification) => {
  const rank = slow.findIndex((pattern) => pattern.test(moduleId))
  return rank === -1 ? slow.length : rank
}

/** Without earlier timings Vitest runs short files last, but these take longest, and would leave a core idle at the end. */
export class SlowFirst extends BaseSequencer {
  override async sort(files: Array<TestSpecification>) {
    return (await super.sort(files)).toSorted((a, b) => rankOf(a) - rankOf(b))
  }
}
