import { describe, expect, it } from "@effect/vitest"
import { Effect, Predicate } from "effect"
import { describeOnBothEmpty } from "../support/databases.ts"
import { engineOn, read, startOutside, storyEnd } from "./app.ts"
import { carryOn } from "./carry-on.ts"
import { releases, stepHashes } from "./releases.ts"

const withRoomForFacts = (reason: { readonly facts: object }) => ({
  ...reason,
  facts: expect.objectContaining(reason.facts),
})

/** A later release may know more reasons why something waits, and more facts, but has to give all those that were given then. */
const withRoomForReasons = (answer: unknown): unknown => {
  if (!Predicate.isObject(answer)) return answer
  const { why, reasons } = answer
  if (Array.isArray(reasons)) return { ...answer, reasons: expect.arrayContaining(reasons.map(withRoomForFacts)) }
  return why === undefined ? answer : { ...answer, why: withRoomForReasons(why) }
}

describe.each(releases())("a database of $version", (release) => {
  const { answers, steps, restore } = release

  it("was made by migration steps that have not been edited since", () => {
    expect(stepHashes(), "A released step never changes. Append a new one.").toMatchObject(steps)
  })

  describeOnBothEmpty("is migrated", (database) => {
    it.effect("and gives every answer that it gave then, and its waiting work runs", () =>
      Effect.gen(function* () {
        yield* restore
        const outside = yield* startOutside
        yield* Effect.gen(function* () {
          for (const [path, answer] of Object.entries(answers)) {
            expect({ [path]: yield* read(path) }).toMatchObject({ [path]: withRoomForReasons(answer) })
          }
          yield* carryOn(outside, release)
        }).pipe(Effect.provide(engineOn(outside, { start: storyEnd, manual: true })))
      }).pipe(Effect.provide(database)),
    )
  })
})
