// Flags that several of the office's commands take, and the saving of their files.
import { FileSystem, Option, Result, Sink, Stream } from "effect"
import { Flag } from "effect/cli"
import { CommandFailed, optional, parseTime, textFlag } from "../../../cli.ts"
import { dayOf, navZone, readMoment } from "./cells.ts"

/** Takes what a companies file does, and also a date before NAV's first year if the year comes first. */
const readInstant = (text: string) =>
  Option.orElse(Result.getSuccess(Result.map(readMoment(text), ({ at }) => at)), () => parseTime(text, navZone))

/** A flag that gives a day in Hungary, as 2026-01-31. */
export const dayFlag = (name: string, description: string) =>
  textFlag(name, description).pipe(
    Flag.withMetavar("DATE"),
    Flag.filterMap(
      (text) => Option.map(readInstant(text), dayOf),
      () => "a date such as 2026-01-31",
    ),
  )

/** An optional flag that takes one of a few words, in any letter case. */
export const choiceFlag = <const A extends string>(name: string, description: string, choices: ReadonlyArray<A>) =>
  textFlag(name, description).pipe(
    Flag.filterMap(
      (text) => Option.fromUndefinedOr(choices.find((choice) => choice.toLowerCase() === text.toLowerCase())),
      () => new Intl.ListFormat("en-GB", { type: "disjunction" }).format(choices).toLowerCase(),
    ),
    optional,
  )

export const languageFlag = choiceFlag("language", "Of headers and words: en (default) or hu", ["en", "hu"])

export const saveAs = <E>(bytes: Stream.Stream<Uint8Array, E>, file: string) =>
  FileSystem.FileSystem.use((files) =>
    Stream.run(
      bytes,
      Sink.mapError(
        files.sink(file),
        ({ reason }) =>
          new CommandFailed({ message: `Cannot write ${file} (${reason._tag}). Check its folder and permissions.` }),
      ),
    ),
  )
