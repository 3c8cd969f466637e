// Follows a tutorial as its reader would: saves each file that it shows, and types each command.
import { type ChildProcess, execFile, spawn } from "node:child_process"
import { once } from "node:events"
import { mkdir, symlink, writeFile } from "node:fs/promises"
import { join } from "node:path"
import { promisify } from "node:util"
import { fileNameOf, pages } from "../../scripts/manual.ts"
import { noOutsideServices } from "../support/outside-services.ts"

const listening = (server: ChildProcess) =>
  new Promise<string>((resolve, reject) => {
    let printed = ""
    server.stderr?.on("data", (text) => {
      const port = /the API at http:\/\/127\.0\.0\.1:(\d+)/.exec((printed += text))?.[1]
      if (port !== undefined) resolve(port)
    })
    server.on("exit", () => reject(new Error(`It ended before it listened:\n${printed}`)))
  })

/** Gives all that the commands printed. `installed` is a project that has the package, in place of the page's `npm` commands. */
export async function followTutorial(page: string, folder: string, installed: string): Promise<string> {
  await mkdir(folder)
  await symlink(join(installed, "node_modules"), join(folder, "node_modules"))
  await writeFile(join(folder, "package.json"), '{ "type": "module" }')
  const PATH = `${join(folder, "node_modules/.bin")}:${process.env["PATH"]}`
  const options = { cwd: folder, env: { PATH, CRONQUEUE_PORT: "0", ...noOutsideServices } }
  const text = pages.find(({ path }) => path === page)?.text ?? ""
  let server: ChildProcess | undefined
  let port = ""
  let printed = ""
  try {
    for (const [, language, code = ""] of text.matchAll(/^```(\w+)\n([^]*?)^```/gm)) {
      const file = fileNameOf(code)
      if (file !== undefined) await writeFile(join(folder, file), code)
      if (language !== "sh") continue
      for (const line of code.trim().split("\n")) {
        // Without npx in between, a signal reaches the server itself.
        const command = line.replace(/^npx /, "").replace(":4280", `:${port}`)
        if (command.startsWith("npm ")) continue
        if (command.startsWith("cronqueue serve")) {
          server = spawn("sh", ["-c", `exec ${command}`], options)
          port = await listening(server)
        } else {
          printed += (await promisify(execFile)("sh", ["-c", command], options)).stdout
        }
      }
    }
  } finally {
    if (server?.kill()) await once(server, "exit")
  }
  return printed
}
