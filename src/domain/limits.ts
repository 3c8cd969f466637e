/** Input past one of these is refused. Output past one is cut, and marked as cut. */
export const limits = {
  payloadBytes: 1024 * 1024,
  payloadDepth: 64,
  resultBytes: 16 * 1024,
  logLines: 200,
  lineLength: 1000,
  nameLength: 200,
  priority: 32_767,
} as const
