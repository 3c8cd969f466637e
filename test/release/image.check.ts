import { execFile, spawnSync } from "node:child_process"
import { cp, mkdir, mkdtemp, rm, writeFile } from "node:fs/promises"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { promisify } from "node:util"
import { expect, it, onTestFinished } from "vitest"
import { root } from "../../scripts/bundle.ts"
import { makeProject } from "../support/binary.ts"
import { freePort } from "../support/postgres-server.ts"
import { asProcessOne, childrenOf, mayBeProcessOne, patiently } from "./support.ts"

const hasTools = ["buildah", "tini-static", "tesseract"].every((tool) => spawnSync(tool, ["--version"]).status === 0)
if (!hasTools) console.warn("Skipping the image: it needs Debian's buildah, tini, tesseract-ocr-hun and poppler-utils.")

interface ImageConfig {
  readonly User: string
  readonly Env: Array<string>
  readonly WorkingDir: string
  readonly Entrypoint: Array<string>
  readonly Cmd: Array<string>
  readonly Healthcheck: { readonly Test: Array<string> }
}

/** Builds the Dockerfile's last stage and unpacks it. This checkout stands in for the first, so nothing is pulled. */
const buildImage = async (work: string) => {
  const run = async (program: string, ...args: Array<string>) =>
    (await promisify(execFile)(program, args, { cwd: root })).stdout.trim()
  const storage = ["--root", join(work, "storage"), "--runroot", join(work, "run"), "--storage-driver", "vfs"]
  const buildah = (...args: Array<string>) => run("buildah", ...storage, ...args)
  await run("sh", "scripts/image-files.sh", join(work, "build/image"))
  const firstStage = `--build-context=build=${join(work, "build")}`
  await buildah("build", "--pull-never", "--format=docker", "--isolation=chroot", firstStage, "--tag=cronqueue", ".")
  const image = JSON.parse(await buildah("inspect", "--type=image", "cronqueue")) as { Docker: { config: ImageConfig } }
  const folder = await buildah("mount", await buildah("from", "--pull-never", "localhost/cronqueue"))
  return { folder, config: image.Docker.config }
}

it.skipIf(!hasTools || !mayBeProcessOne)(
  "the image serves as its user, passes its health check, reaps orphans and stops on SIGTERM",
  async () => {
    const work = await mkdtemp(join(tmpdir(), "cronqueue-image-"))
    onTestFinished(() => rm(work, { recursive: true, force: true }))
    const { folder, config } = await buildImage(work)

    // What a runtime mounts, and the programs of a command that leaves a process behind.
    for (const name of ["dev", "proc"]) await mkdir(join(folder, name), { recursive: true })
    await writeFile(join(folder, "dev/null"), "")
    for (const program of ["/bin/sh", "/bin/sleep"]) await cp(program, join(folder, program), { dereference: true })
    await writeFile(
      join(folder, "app/cronqueue.yaml"),
      `handlers: { leave: { command: [/bin/sh, -c, "/bin/sleep 600 &"] } }`,
    )

    const [user, group] = config.User.split(":")
    expect(Number(user)).toBeGreaterThan(0)
    const inImage = [`--root=${folder}`, `--wd=${config.WorkingDir}`, `--setuid=${user}`, `--setgid=${group}`]
    const port = String(await freePort())
    const variables = { ...Object.fromEntries(config.Env.map((pair) => pair.split("="))), CRONQUEUE_PORT: port }
    const container = await makeProject({}, variables, [...asProcessOne, "--mount-proc", ...inImage])
    onTestFinished(container.remove)
    const main = [...config.Entrypoint, ...config.Cmd]
    const healthCheck = () => container.run(...config.Healthcheck.Test.slice(1))
    expect(await healthCheck()).toMatchObject({ code: 1, stderr: expect.stringContaining("Nothing answers") })

    expect((await container.run("tesseract", "--list-langs")).stdout).toContain("hun")

    const serve = container.start(main, { env: { CRONQUEUE_ADMIN_TOKEN: "a token for this check" } })
    await serve.printed(/Serving the dashboard/)
    expect(await healthCheck()).toMatchObject({ code: 0 })

    const [init] = await childrenOf(serve.child.pid)
    const engineAlone = await childrenOf(init)
    await container.json("cronqueue", "enqueue", "leave")
    const jobs = () => container.json("cronqueue", "jobs", "list", "--type", "leave")
    await expect.poll(jobs, patiently).toMatchObject([{ state: "succeeded" }])
    expect(await childrenOf(init)).toEqual(engineAlone)

    process.kill(Number(init), "SIGTERM")
    expect(await serve.finished).toMatchObject({ code: 0, stderr: expect.stringContaining("Stopping") })
  },
  300_000,
)
