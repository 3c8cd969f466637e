import { type ChildProcess, execFile, type ExecFileException } from "node:child_process"
import { readFile } from "node:fs/promises"
import { join } from "node:path"
import { Config, Data, Effect } from "effect"

/** The program is not installed. */
export class ProgramMissing extends Data.TaggedError("ProgramMissing") {}

/** The program could not read the file, or needed too much memory for it. */
export class ProgramFailed extends Data.TaggedError("ProgramFailed")<{ readonly outOfMemory: boolean }> {}

/** The folder of `tesseract` and `pdftoppm`. Empty: they are looked for on the PATH. */
export const programFolder = Config.String("CRONQUEUE_OCR_DIR").pipe(Config.withDefault(""))

const maxMemoryKb = 1024 ** 2
const maxOutputBytes = 32 * 1024 ** 2

/** A small picture can claim a billion pixels. Only Linux tells a process's memory, so elsewhere only time limits it. */
const usesTooMuchMemory = async ({ pid }: ChildProcess) => {
  const status = await readFile(`/proc/${pid}/status`, "utf8").catch(() => "")
  return Number(/^VmRSS:\s*(\d+)/m.exec(status)?.[1]) > maxMemoryKb
}

/** Gives a program a file on its standard input. It reads strangers' files, so it gets none of our settings. */
export const runProgram = (folder: string, name: string, args: ReadonlyArray<string>, input: Uint8Array) =>
  Effect.callback<Buffer, ProgramMissing | ProgramFailed>((resume, signal) => {
    const { PATH, TESSDATA_PREFIX } = process.env
    // Tesseract's own threads make it slower where cores are shared.
    const env = { PATH, TESSDATA_PREFIX, OMP_THREAD_LIMIT: "1" }
    let outOfMemory = false
    const ended = (error: ExecFileException | null, output: Buffer, errors: Buffer) => {
      clearInterval(watch)
      if (error?.code === "ENOENT" || errors.includes("Failed loading language 'hun'")) {
        return resume(Effect.fail(new ProgramMissing()))
      }
      resume(error ? Effect.fail(new ProgramFailed({ outOfMemory })) : Effect.succeed(output))
    }
    const child = execFile(join(folder, name), args, { env, encoding: "buffer", maxBuffer: maxOutputBytes }, ended)
    const stop = () => child.kill("SIGKILL")
    const watch = setInterval(
      () => void usesTooMuchMemory(child).then((tooMuch) => (outOfMemory ||= tooMuch) && stop()),
      100,
    )
    signal.addEventListener("abort", stop)
    // A program that gives up early closes its input, and its exit code says so.
    child.stdin?.on("error", () => {}).end(input)
  })

const formats = { reading: ["-gray", "-scale-to", "3000"], viewing: ["-jpeg", "-scale-to", "1600"] }

/** One page of a PDF as a picture. Its size is fixed, whatever size the page claims to be. */
export const drawPage = (folder: string, pdf: Uint8Array, page: number, purpose: keyof typeof formats) =>
  runProgram(folder, "pdftoppm", [...formats[purpose], "-singlefile", "-f", String(page), "-"], pdf)
