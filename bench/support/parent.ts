import { inspect } from "node:util"

export interface Call {
  readonly id: number
  readonly method: string
  readonly args: unknown[]
}

export interface Answer {
  readonly id: number
  readonly value?: unknown
  readonly error?: string
}

/** The child's side of `startChild`. The process ends with its parent. */
export function answerParent(methods: Record<string, (...args: never[]) => unknown>): void {
  const answer = async ({ id, method, args }: Call): Promise<Answer> => {
    try {
      return { id, value: await methods[method]?.(...(args as never[])) }
    } catch (error) {
      return { id, error: inspect(error) }
    }
  }
  process.on("message", (call: Call) => void answer(call).then((reply) => process.send?.(reply)))
  process.on("disconnect", () => process.exit())
}
