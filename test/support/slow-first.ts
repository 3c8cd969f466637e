import { BaseSequencer, type TestSpecification } from "vitest/node"

const slow = /\/test\/(dashboard|examples|programs\/cli)\/|\/(catalogue|commands?|routes)\.test\.ts$/

/** Without earlier timings Vitest runs short files last, but these take longest, and would leave a core idle at the end. */
export class SlowFirst extends BaseSequencer {
  override async sort(files: Array<TestSpecification>) {
    const isSlow = ({ moduleId }: TestSpecification) => Number(slow.test(moduleId))
    return (await super.sort(files)).toSorted((a, b) => isSlow(b) - isSlow(a))
  }
}
