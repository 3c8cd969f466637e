import { DateTime, Duration, type Option } from "effect"
import { parseTime as parseTimeIn } from "../../../domain/time-text.ts"

export { expectedTime } from "../../../domain/time-text.ts"

/** The zone of schedules that name none, and of times that people type and read. */
export const defaultZone = (): string => process.env["CRONQUEUE_ZONE"] || "Europe/Budapest"

/** Reads a time with the year first; one without an offset is in `zone`. */
export const parseTime = (text: string, zone: string = defaultZone()): Option.Option<Date> => parseTimeIn(text, zone)

/** A time for people, `2027-03-14 09:00:00+01:00`, in a form that every time flag reads back. */
export const formatTime = (time: Date | string, zone: string = defaultZone()): string =>
  DateTime.formatIsoOffset(DateTime.makeZonedUnsafe(time, { timeZone: zone }))
    .replace("T", " ")
    .replace(/\.\d+/, "")

/** A length of time for people, in its two largest units: `250ms`, `3m 20s`, `2d 4h`. */
export const formatDuration = (millis: number): string =>
  millis < 1
    ? "0ms"
    : Duration.format(Duration.millis(millis < 1000 ? Math.round(millis) : Math.round(millis / 1000) * 1000))
        .split(" ")
        .slice(0, 2)
        .join(" ")
