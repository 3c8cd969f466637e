import { type Schema, SchemaIssue } from "effect"

const formatIssues = SchemaIssue.makeFormatterStandardSchemaV1()

/** Says where a request does not fit its Schema. `locate` corrects a path, where only a part of the body was decoded. */
export const describeIssues = (error: Schema.SchemaError, locate = (path: ReadonlyArray<string>) => path) =>
  formatIssues(error.issue)
    .issues.slice(0, 3)
    .map(({ path = [], message }) => {
      const place = locate(path.map((part) => String(typeof part === "object" ? part.key : part))).join(".")
      const problem = message.replace("Expected no excess property", "This route has no such field")
      return `${place || "body"}: ${problem}`.slice(0, 300)
    })
    .join("; ")
