import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"

/** Gives the tests a folder, `TEST_SCRATCH`, that is deleted after the last of them. */
export default function setup() {
  const folder = mkdtempSync(join(tmpdir(), "cronqueue-scratch-"))
  process.env["TEST_SCRATCH"] = folder
  return () => rmSync(folder, { recursive: true, force: true })
}
