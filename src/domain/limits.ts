/** Input past one of these is refused. Output past one is cut, and marked as cut. */
export const limits = {
  payloadBytes: 1024 * 1024,
  payloadDepth: 64,
  /** Of a request or a file. The library takes any number, since its caller holds them in memory already. */
  jobsInOneCall: 500_000,
  /** What those jobs may come to as JSON, with what a command's flags add. */
  bytesInOneCall: 64 * 1024 * 1024,
  /** Of a whole JSON document, or of one job in a list of them. */
  jsonDepth: 128,
  jsonValues: 1_000_000,
  resultBytes: 1024 * 1024,
  logLines: 200,
  lineLength: 1000,
  nameLength: 200,
  priority: 32_767,
  /** Entries in one job's `after`. */
  parents: 1000,
  /** Jobs in one call that has refs in an `after`, and what their payloads may come to. */
  graphJobs: 10_000,
  graphBytes: 64 * 1024 * 1024,
  /** Entries in `after`, of all the jobs of one call. */
  graphLinks: 100_000,
} as const
