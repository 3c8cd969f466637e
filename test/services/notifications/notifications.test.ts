import { expect, it } from "@effect/vitest"
import { Effect, Layer } from "effect"
import {
  Entitlements,
  Groups,
  type Handler,
  Hook,
  Job,
  JobError,
  Notifications,
  Outbox,
  Recipients,
} from "../../../src/index.ts"
import { TestEngine } from "../../../src/testing/index.ts"
import { describeOnBoth } from "../../support/databases.ts"
import { scenarioOn } from "../../support/scenario.ts"

const handle: Handler<unknown, unknown, JobError, never> = (what, run) =>
  typeof what === "string"
    ? Effect.fail(
        new JobError({ class: "other", code: what, message: what, localized: { en: what, hu: `hiba: ${what}` } }),
      )
    : Effect.sync(() => run.report({ found: Number(what) }))

const Sync = Job.make("sync")

const people = Effect.all([
  Recipients.save({ id: "anna", email: "anna@example.com", locale: "hu", tenants: ["acme"] }),
  Recipients.save({ id: "bea", email: "bea@example.com", tenants: ["other"] }),
  Recipients.save({ id: "admin", administrator: true }),
])

const inboxOf = (user: string) => Effect.map(Notifications.list({ user }), (all) => all.map(({ title }) => title["en"]))

describeOnBoth("notifications", (database) => {
  const scenario = scenarioOn(database)

  it.effect(
    "tell a tenant's users of findings and final failures, administrators of global ones, and no one of empty runs",
    () =>
      scenario(Sync.toLayer(handle), function* () {
        yield* people
        yield* Sync.enqueueMany([0, 3, "Refused"].map((payload) => ({ payload, tenant: "acme" })))
        yield* Sync.enqueue(1)
        yield* TestEngine.advance("1 hour")
        expect(yield* inboxOf("anna")).toEqual(["sync (acme) failed", "sync (acme) found 3"])
        expect(yield* inboxOf("bea")).toEqual([])
        expect(yield* inboxOf("admin")).toEqual(["sync found 1"])
        expect(yield* Outbox.list()).toEqual([])

        const [newest] = yield* Notifications.list({ user: "anna" })
        expect(yield* Notifications.markRead({ user: "anna", ids: [newest!.id] })).toBe(1)
        expect(yield* Notifications.list({ user: "anna", unread: true })).toHaveLength(1)
        expect(yield* Notifications.list({ unread: true })).toHaveLength(3)
      }),
  )

  it.effect("mail a result to whoever asked, in their language", () =>
    scenario(Sync.toLayer(handle), function* () {
      yield* people
      yield* Sync.enqueue("Refused", { tenant: "acme", notify: true })
      yield* Sync.enqueue(0, { tenant: "acme", notify: "outside@example.com" })
      yield* TestEngine.advance("1 hour")
      expect(yield* Outbox.list()).toMatchObject([
        {
          to: ["anna@example.com"],
          subject: "sync (acme): a feladat nem sikerült",
          text: expect.stringContaining("hiba: Refused"),
        },
        { to: ["outside@example.com"], subject: "sync (acme) is done" },
      ])
      expect(yield* inboxOf("anna")).toHaveLength(1)
    }),
  )

  it.effect("can tell of each cause once, until a run succeeds", () =>
    scenario(Job.make("sync", { notify: { failure: "oncePerCause" } }).toLayer(handle), function* () {
      for (const payload of ["Password", "Password", "Rights", 0, "Password"]) {
        yield* Effect.andThen(Sync.enqueue(payload, { tenant: "acme" }), TestEngine.advance("15 minutes"))
      }
      expect((yield* Notifications.list()).map(({ message }) => message["en"]?.split("\n")[0])).toEqual([
        "Password",
        "Rights",
        "Password",
      ])
    }),
  )

  it.effect("wait while the host's directory is down, and are then delivered once", () => {
    let down = true
    const found = Effect.suspend(() =>
      down ? Effect.fail("down") : Effect.succeed([{ id: "host", email: null, locale: "en" }]),
    )
    return scenario(
      Layer.merge(
        Sync.toLayer(handle),
        Recipients.layer({ ofTenant: () => found, administrators: found, withIds: () => found }),
      ),
      function* () {
        yield* Sync.enqueue(1, { tenant: "acme" })
        yield* TestEngine.advance("1 minute")
        expect(yield* inboxOf("host")).toEqual([])
        down = false
        yield* TestEngine.advance("5 minutes")
        expect(yield* inboxOf("host")).toEqual(["sync (acme) found 1"])
      },
      { instances: 2 },
    )
  })

  it.effect(
    "are delivered to other tenants while the directory hangs for some, and a pass does not wait for each",
    () =>
      scenario(
        Recipients.layer({
          ofTenant: (id) => (id === "fine" ? Effect.succeed([{ id, email: null, locale: "en" }]) : Effect.never),
          administrators: Effect.never,
          withIds: () => Effect.never,
        }),
        function* () {
          for (let n = 0; n < 20; n++) {
            yield* Notifications.send({ title: "Hello", message: "There", tenant: n === 5 ? "fine" : `${n}` })
          }
          expect(yield* TestEngine.tick()).toMatchObject({ durationMs: 30_000 })
          expect(yield* inboxOf("fine")).toEqual(["Hello"])
        },
        { manual: true },
      ),
  )

  it.effect("reach the host as jobs, except those about that job itself", () => {
    const Forward = Job.make("forward")
    return scenario(
      Layer.merge(
        Hook.bind("notification.created", "forward"),
        Forward.toLayer(() => Effect.die("The host is down.")),
      ),
      function* () {
        yield* Notifications.send({ title: "Hello", message: "There", tenant: "acme" })
        yield* TestEngine.advance("1 day")
        expect(yield* TestEngine.enqueued(Forward)).toMatchObject([
          { tenant: "acme", state: "failed", payload: { title: { en: "Hello" } } },
        ])
      },
    )
  })
})

describeOnBoth("a job with a feature key", (database) => {
  const scenario = scenarioOn(database)

  it.effect("runs only if its user is entitled when it starts", () =>
    scenario(Sync.toLayer(handle), function* () {
      yield* Entitlements.grant("anna", "nav", { until: new Date("2026-01-05T01:00:00Z") })
      yield* Sync.enqueue(0, { user: "anna", feature: "nav" })
      yield* Sync.enqueue(0, { user: "anna", feature: "nav", delay: "2 hours" })
      yield* Sync.enqueue(0, { feature: "nav", delay: "3 hours" })
      yield* TestEngine.advance("1 day")
      const skipped = { outcome: "skipped", reason: "entitlement" }
      expect(yield* TestEngine.runs()).toMatchObject([{ outcome: "succeeded" }, skipped, skipped])
    }),
  )

  it.effect("is tried again when the host's own check fails", () => {
    let checks = 0
    return scenario(
      Layer.mergeAll(
        Sync.toLayer(handle),
        Entitlements.layer(() => (checks++ < 2 ? Effect.fail("Billing is down.") : Effect.succeed(true))),
        Groups.layer((group) => Effect.succeed([`${group}-member`])),
      ),
      function* () {
        yield* Sync.enqueue(0, { user: "anna", feature: "nav" })
        yield* TestEngine.advance("1 day")
        expect((yield* TestEngine.runs()).map((run) => run.error?.class ?? run.outcome)).toEqual([
          "transient",
          "transient",
          "succeeded",
        ])
        expect(yield* Groups.members("firm")).toEqual(["firm-member"])
      },
    )
  })
})
