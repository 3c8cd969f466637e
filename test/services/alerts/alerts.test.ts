import { expect, it } from "@effect/vitest"
import { Effect, Layer } from "effect"
import { SqlClient } from "effect/sql/SqlClient"
import { type Alert, Alerts, Engine, Job, JobError, Jobs, Notifications, Source, Switches } from "../../../src/index.ts"
import { formatFor } from "../../../src/services/alerts/webhook-formats.ts"
import { TestEngine } from "../../../src/testing/index.ts"
import { smtpSecret, startSmtp } from "../../jobs/office/support/smtp.ts"
import { anyDatabase, describeOnBoth } from "../../support/databases.ts"
import { scenarioOn, times } from "../../support/scenario.ts"
import { startReceiver } from "./receiver.ts"

const Work = Job.make("work")
const work = Work.toLayer(() => Effect.void)
const refuse = (message: string) => Effect.fail(new JobError({ class: "permanent", message }))

/** A simulated engine looks for problems when the test moves time, so time moves in steps. */
const minutesPass = (minutes: number) => Effect.replicateEffect(TestEngine.advance("1 minute"), minutes)

const listen = () => {
  const alerts: Array<Alert> = []
  return {
    alerts,
    layer: Alerts.channel("test", (alert) => Effect.sync(() => alerts.push(alert))),
    titles: () => alerts.map(({ title }) => title),
  }
}

const notificationKinds = Effect.map(Notifications.list(), (all) => all.map(({ kind }) => kind).toReversed())

describeOnBoth("alerts", (database) => {
  const scenario = scenarioOn(database)

  it.effect("tell of a queue that has stalled and of its recovery, once each, from three instances", () => {
    const { layer, alerts, titles } = listen()
    return scenario(
      Layer.merge(work, layer),
      function* () {
        const sql = yield* SqlClient
        yield* sql`alter table cronqueue.job add constraint no_starts check (state <> 'running')`
        yield* Work.enqueue(null)
        yield* minutesPass(3)
        expect(alerts).toMatchObject([{ problems: [{ code: "jobs_stalled" }] }])
        yield* sql`alter table cronqueue.job drop constraint no_starts`
        yield* minutesPass(3)
        expect(titles()).toEqual(["cronqueue: 1 problem", "cronqueue: 1 problem resolved"])
        expect(yield* notificationKinds).toEqual(["problem.found", "problem.resolved"])
      },
      { instances: 3 },
    )
  })

  it.effect(
    "make one message of twenty failures with one cause, another for a new cause, and one when it is over",
    () => {
      const { layer, alerts } = listen()
      const handler = Work.toLayer((payload, run) =>
        payload === "fine"
          ? Effect.void
          : refuse(
              payload === "other"
                ? "The disk is full"
                : `No invoice ${run.id} for ${run.tenant} at /tmp/${run.tenant}.pdf`,
            ),
      )
      return scenario(Layer.merge(handler, layer), function* () {
        for (const wave of ["a", "b"]) {
          yield* Work.enqueueMany(times(10, (n) => ({ payload: n, tenant: wave + "abcdefghij"[n] })))
          yield* minutesPass(2)
        }
        expect(alerts.map(({ lines }) => lines)).toEqual([
          [expect.stringMatching(/jobs of type "work" failed for good: No invoice/)],
        ])
        yield* Work.enqueue("other")
        yield* minutesPass(2)
        expect(alerts[1]?.lines).toEqual([expect.stringContaining("The disk is full")])

        yield* Work.enqueue("fine")
        yield* Effect.replicateEffect(TestEngine.advance("10 minutes"), 2)
        expect(alerts.slice(2).map(({ title }) => title)).toEqual(["cronqueue: 2 problems resolved"])
      })
    },
  )
})

const scenario = scenarioOn(anyDatabase)

it.effect("a job that is retried and fails again counts as one job", () => {
  const { layer, alerts } = listen()
  const failing = Work.toLayer(() => refuse("The disk is full"))
  return scenario(Layer.merge(failing, layer), function* () {
    const { id } = yield* Work.enqueue(null)
    yield* Effect.replicateEffect(Effect.andThen(TestEngine.advance("1 second"), Jobs.retry([id])), 2)
    yield* minutesPass(2)
    expect(alerts.map(({ lines }) => lines)).toEqual([
      [expect.stringContaining('1 job of type "work" failed for good, 3 times in all: The disk is full')],
    ])
  })
})

it.effect.each(["snoozes", "is paused"])("a daily schedule whose job %s for five days is notified once", (how) =>
  scenario(
    Layer.merge(
      Work.toLayer((_, run) => run.snooze("12 hours")),
      Source.make("daily", Work, [{ key: "daily", cron: "0 3 * * *" }]),
    ),
    function* () {
      if (how === "is paused") yield* Switches.pause({ type: "work" })
      yield* Effect.replicateEffect(TestEngine.advance("1 day"), 5)
      expect(yield* Notifications.list()).toMatchObject([
        {
          title: { en: "A schedule has stopped succeeding" },
          message: { hu: expect.stringContaining(`"daily" ütemezés`) },
        },
      ])
    },
  ),
)

it.effect("a problem that passes within half a minute makes no alert, and passes alert as serve does", () => {
  const { layer, titles } = listen()
  return scenario(
    Layer.merge(work, layer),
    function* () {
      const pass = Effect.andThen(TestEngine.tick(), TestEngine.advance("1 minute"))
      yield* pass
      const stray = yield* Jobs.enqueueMany([{ type: "stray" }])
      yield* Effect.all([pass, Jobs.cancel(stray.map(({ id }) => id)), pass, pass])
      expect(titles()).toEqual([])
      yield* Effect.all([Jobs.enqueueMany([{ type: "stray" }]), pass, pass, pass])
      expect(titles()).toEqual(["cronqueue: 1 problem"])
    },
    { manual: true },
  )
})

it.effect("a dry run, such as `simulate` makes, alerts nobody", () => {
  const { layer, alerts } = listen()
  return scenario(
    Layer.merge(work, layer),
    function* () {
      yield* Jobs.enqueueMany([{ type: "stray" }])
      yield* minutesPass(3)
      expect((yield* Engine.status).ok).toBe(false)
      expect(alerts).toEqual([])
    },
    { dryRun: true },
  )
})

it.effect("an alert gets out while the database cannot be written, and another when it can again", () => {
  const { layer, alerts } = listen()
  return scenario(Layer.merge(work, layer), function* () {
    const sql = yield* SqlClient
    yield* sql`create function public.bad_disk() returns trigger language plpgsql as $$ begin raise io_error using message = 'Bad sector'; end $$`
    yield* sql`create trigger bad_disk before update on cronqueue.problem execute function public.bad_disk()`
    yield* minutesPass(4)
    expect(alerts).toMatchObject([
      { problems: [{ code: "database_unusable", message: expect.stringContaining("Bad sector") }] },
    ])
    yield* sql`drop trigger bad_disk on cronqueue.problem`
    yield* minutesPass(2)
    expect(alerts.slice(1)).toMatchObject([{ recovered: [{ code: "database_unusable" }] }])
  })
})

it.effect("a webhook that refuses is a problem without its address, holds up no other channel, and catches up", () =>
  Effect.gen(function* () {
    const { url, state, received } = yield* startReceiver
    const { layer, alerts } = listen()
    state.status = 500
    yield* scenario(Layer.mergeAll(work, layer, Alerts.webhook(`${url}/s3cret`)), function* () {
      yield* Jobs.enqueueMany([{ type: "stray" }])
      yield* minutesPass(4)
      expect(alerts.flatMap(({ problems }) => problems.map(({ code }) => code))).toEqual([
        "no_handler",
        "alerts_failing",
      ])
      expect(JSON.stringify([yield* Engine.status, yield* Alerts.list])).toMatch(/^(?!.*s3cret).*status 500/)

      state.status = 200
      received.length = 0
      yield* minutesPass(1)
      expect(received[0]?.body).toContain("stray")
      expect((yield* Engine.status).problems).toMatchObject([{ code: "no_handler" }])
    })
  }),
)

it.effect("users' text stays text in Slack, Teams and mail, and a flood of problems fits one message", () =>
  Effect.gen(function* () {
    const { url, received } = yield* startReceiver
    const smtp = yield* startSmtp
    const app = Layer.mergeAll(
      work,
      Alerts.webhook(`${url}/slack`, { format: "slack", label: "Billing" }),
      Alerts.webhook(`${url}/teams`, { format: "teams" }),
      Alerts.mail({
        smtp: `smtp://ops:${smtpSecret}@127.0.0.1:${smtp.address.port}`,
        from: "Jobs <jobs@example.com>",
        to: "ops@example.com",
      }),
    )
    yield* scenario(app, function* () {
      yield* Jobs.enqueueMany(times(200, (n) => ({ type: `<!channel>\n[x](y) ${n} ${"€".repeat(170)}` })))
      yield* minutesPass(2)
    })
    const bodyAt = (path: string) => received.filter((request) => request.path === path).map(({ body }) => body)
    expect(bodyAt("/slack").map((body) => JSON.parse(body))).toEqual([
      {
        mrkdwn: false,
        text: expect.stringMatching(/^Billing: 200 problems\n[^<]*"&lt;!channel&gt; \[x[^<]*And 192 more\.$/),
      },
    ])
    const [card = ""] = bodyAt("/teams")
    expect(Buffer.byteLength(card)).toBeLessThan(28_000)
    expect(card).not.toContain(`"TextBlock"`)
    expect(JSON.parse(card)).toMatchObject({
      type: "message",
      attachments: [{ contentType: "application/vnd.microsoft.card.adaptive", content: { type: "AdaptiveCard" } }],
    })
    expect(smtp.received).toMatchObject([{ subject: "cronqueue: 200 problems", recipients: ["ops@example.com"] }])
  }),
)

it.each([
  ["https://hooks.slack.com/services/T0/B0/x", "slack"],
  ["https://acme.webhook.office.com/webhookb2/x", "teams"],
  ["https://prod-1.westeurope.logic.azure.com:443/workflows/x", "teams"],
  ["https://default1.2.environment.api.powerplatform.com/powerautomate/x", "teams"],
  ["https://chat.example.com/hooks/x", "json"],
])("the address %s is given the format %s", (address, format) => {
  expect(formatFor(new URL(address))).toBe(format)
})
