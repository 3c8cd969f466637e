import { spawn, spawnSync } from "node:child_process"
import { randomBytes } from "node:crypto"
import { once } from "node:events"
import { text } from "node:stream/consumers"
import { fileURLToPath } from "node:url"
import { Webhook } from "standardwebhooks"
import { expect, it, onTestFinished } from "vitest"
import { makeProjectOnAnyDatabase } from "../support/binary.ts"
import { freePort } from "../support/postgres-server.ts"

const example = (file: string) => fileURLToPath(new URL(`../../examples/any-language/${file}`, import.meta.url))

it("the Python host lists a source, enqueues over HTTP and handles a signed webhook", async ({ skip }) => {
  skip(spawnSync("python3", ["--version"]).status !== 0, "python3 is not installed")
  const port = String(await freePort())
  const env = {
    HOST_URL: `http://127.0.0.1:${await freePort()}`,
    WEBHOOK_SECRET: `whsec_${randomBytes(32).toString("base64")}`,
    CRONQUEUE_ADMIN_TOKEN: randomBytes(24).toString("hex"),
    CRONQUEUE_URL: `http://127.0.0.1:${port}`,
  }
  const host = spawn("python3", [example("host.py")], {
    env: { PATH: process.env["PATH"], ...env },
    stdio: ["ignore", "pipe", "pipe"],
  })
  onTestFinished(() => void host.kill())
  const complaints = text(host.stderr)
  await Promise.race([once(host.stdout, "data"), complaints])
  if (host.stderr.readableEnded) throw new Error(`The host ended:\n${await complaints}`)
  const project = await makeProjectOnAnyDatabase({}, { ...env, CRONQUEUE_CONFIG: example("cronqueue.yaml") })
  onTestFinished(project.remove)
  await project.start(["serve", "--port", port]).printed(/the API at/)

  const signup = await fetch(`${env.HOST_URL}/signups`, { method: "POST", body: '{"name": "Őrség Kft."}' })
  const { id } = (await signup.json()) as { id: number }
  const get = async (path: string) =>
    (
      await fetch(`${env.CRONQUEUE_URL}/api/v1${path}`, {
        headers: { authorization: `Bearer ${env.CRONQUEUE_ADMIN_TOKEN}` },
      })
    ).text()
  await expect.poll(() => get(`/jobs/${id}`), { timeout: 30_000 }).toContain("Greeted Őrség Kft.")
  await expect.poll(() => get("/schedules?type=greet"), { timeout: 30_000 }).toContain('"name":"customers/1"')
  expect(await get("/schedules?type=greet")).not.toContain("customers/2")

  // The host took the engine's signature above. It takes the reference library's too, and no other.
  const deliver = async (secret: string) => {
    const [body, now] = [JSON.stringify({ id: 0, payload: { name: "library" } }), new Date()]
    const headers = {
      "webhook-id": "msg_0",
      "webhook-timestamp": String(Math.floor(now.getTime() / 1000)),
      "webhook-signature": new Webhook(secret).sign("msg_0", now, body),
    }
    return (await fetch(`${env.HOST_URL}/jobs`, { method: "POST", headers, body })).status
  }
  expect([await deliver(env.WEBHOOK_SECRET), await deliver(randomBytes(32).toString("base64"))]).toEqual([200, 401])
})
