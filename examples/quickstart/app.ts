import { Job, Jobs, Source } from "cronqueue"
import { Console, Effect, FileSystem, Layer, Schema } from "effect"

const inRepository = (path: string) => `${import.meta.dirname}/../../${path}`

const CountFiles = Job.make("count_files", {
  payload: Schema.Struct({ folder: Schema.String }),
  result: Schema.Int,
  errors: { PlatformError: "permanent" },
})

const CountFilesLive = CountFiles.toLayer(({ folder }, run) =>
  Effect.gen(function* () {
    const files = yield* FileSystem.FileSystem
    const { length } = yield* files.readDirectory(inRepository(folder), { recursive: true })
    run.report({ summary: `${folder} holds ${length} files and folders` })
    return length
  }),
)

// The file is the truth. Add a folder to it, or take one out, and the schedules follow within a minute.
const Folders = Source.make(
  "folders",
  CountFiles,
  FileSystem.FileSystem.use((files) => files.readFileString(`${import.meta.dirname}/folders.json`)).pipe(
    Effect.flatMap(Schema.decodeEffect(Schema.fromJsonString(Schema.Array(Schema.String)))),
    Effect.map((folders) => folders.map((folder) => ({ key: folder, every: "1 minute", payload: { folder } }))),
  ),
)

const whatToTry = (flakyJob: number) => `
Try these next, in another terminal in this folder:

  node dist/bin/cronqueue.js jobs list
  node dist/bin/cronqueue.js jobs show ${flakyJob}
  node dist/bin/cronqueue.js enqueue greet --payload '{"name": "you"}'
  node dist/bin/cronqueue.js schedules list
  node dist/bin/cronqueue.js status

Or open the dashboard at the address above, or edit examples/quickstart/folders.json. Ctrl-C stops the engine.
`

const Welcome = Layer.effectDiscard(
  Effect.gen(function* () {
    const counted = yield* CountFiles.enqueue({ folder: "src" })
    const others = yield* Jobs.enqueueMany([{ type: "greet", payload: { name: "newcomer" } }, { type: "flaky" }])
    const ids = [counted, ...others].map(({ id }) => id)
    const ends = yield* Effect.forEach(ids, (id) => Jobs.await(id))
    const report = ends.map(
      ({ state, details }, index) => `  job ${ids[index]} ${state}: ${JSON.stringify(details.summary)}`,
    )
    yield* Console.log(["", "The first jobs have run:", "", ...report, whatToTry(Math.max(...ids))].join("\n"))
  }).pipe(Effect.forkScoped),
)

export default Layer.mergeAll(CountFilesLive, Folders, Welcome)
