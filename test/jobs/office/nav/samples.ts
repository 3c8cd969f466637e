import { existsSync, readdirSync, readFileSync } from "node:fs"
import { fileURLToPath } from "node:url"

/** NAV's published schemas and samples, which are kept beside the repository. */
export const navFiles = fileURLToPath(new URL("../../../../../shared/nav/", import.meta.url))
export const hasNavFiles = existsSync(navFiles)
if (!hasNavFiles) console.warn("Skipping the tests against NAV's schemas and samples: ../shared/nav is absent.")

export const samplesIn = (folder: string) =>
  readdirSync(navFiles + folder).map((name) => ({ name, xml: readFileSync(`${navFiles}${folder}/${name}`, "utf8") }))

export const fixture = (name: "simplified" | "batch" | "foreign") =>
  readFileSync(new URL(`fixtures/${name}.xml`, import.meta.url), "utf8")
