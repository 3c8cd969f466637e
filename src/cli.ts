// What the built-in packs' commands are made from. Commands belong to the binary, so the package does not export this.
// It loads no engine, database or server code.
export { CommandFailed, exitAsFailed } from "./programs/cli/kit/errors.ts"
export {
  durationFlag,
  idArgument,
  numberFlag,
  optional,
  textArgument,
  textFlag,
  timeFlag,
  toggleFlag,
} from "./programs/cli/kit/flags.ts"
export { apiClient, type App, type CommandEntry, Host } from "./programs/cli/kit/host.ts"
export { count, details, JsonOutput, print, progressBar, table } from "./programs/cli/kit/output.ts"
export { formatTime, parseTime } from "./programs/cli/kit/time.ts"
export { readDate } from "./domain/schedules/calendar-rows.ts"
export { readFileBytes, readTextFile } from "./programs/cli/kit/files.ts"
export { nearest, suggest } from "./domain/suggest.ts"
export { BadNumber, parseExact, parseRecord, stringifyExact } from "./domain/json/exact.ts"
export { outlineJson, sliceText, textAroundList } from "./domain/json-outline.ts"
export { publicUrl } from "./programs/cli/host/settings.ts"
