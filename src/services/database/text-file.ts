import { readFileSync } from "node:fs"

/**
 * A file that lies beside the source, such as a `.sql` file. Write the call as `textFile(import.meta.url, "name")`:
 * the build replaces exactly that form with the file's text, so that the package still works when it is bundled.
 */
export const textFile = (moduleUrl: string, path: string): string => readFileSync(new URL(path, moduleUrl), "utf8")
