const MINUTE = 60_000

/** A small seeded generator (Park and Miller), so that a failure can be run again. */
export const seeded = (seed: number) => {
  let state = (seed * 7919 + 13) % 2147483647
  const below = (limit: number) => (state = (state * 48271) % 2147483647) % limit
  return { below, pick: <A>(choices: ReadonlyArray<A>) => choices[below(choices.length)]! }
}

/** The wall clock of each minute from `from` on, straight from Intl and written as if it were UTC. */
export const wallClocks = (timeZone: string, from: number, minutes: number) => {
  const format = new Intl.DateTimeFormat("sv-SE", { timeZone, dateStyle: "short", timeStyle: "short" })
  let offset = 0
  return Array.from({ length: minutes }, (_, i) => {
    const instant = from + i * MINUTE
    if (i === 0 || instant % (15 * MINUTE) <= MINUTE) offset = Date.parse(`${format.format(instant)}Z`) - instant
    return { instant, wall: instant + offset }
  })
}

const allows = (field: string, min: number, max: number) => {
  const values = new Set<number>()
  for (const item of field.split(",")) {
    const [range = "", step] = item.split("/")
    const [low = 0, high = step ? max : low] = range === "*" ? [min, max] : range.split("-").map(Number)
    for (let value = low; value <= high; value += Number(step ?? 1)) values.add(value)
  }
  return values
}

/** Cron by its definition: look at every minute. It shares no code with the engine. */
export const walk = (expression: string, clocks: ReturnType<typeof wallClocks>) => {
  const [minute = "", hour = "", day = "", month = "", weekday = ""] = expression.split(" ")
  const [minutes, hours, days] = [allows(minute, 0, 59), allows(hour, 0, 23), allows(day, 1, 31)]
  const [months, weekdays] = [allows(month, 1, 12), allows(weekday, 0, 7)]
  const matches = (wall: number) => {
    const date = new Date(wall)
    if (!minutes.has(date.getUTCMinutes()) || !hours.has(date.getUTCHours())) return false
    const onDay = days.has(date.getUTCDate())
    const onWeekday = weekdays.has(date.getUTCDay()) || weekdays.has(date.getUTCDay() + 7)
    return (
      months.has(date.getUTCMonth() + 1) && (day === "*" || weekday === "*" ? onDay && onWeekday : onDay || onWeekday)
    )
  }
  const followsWallClock = minute.startsWith("*") || hour.startsWith("*")
  let latest = clocks[0]!.wall - MINUTE
  return clocks
    .filter(({ wall }) => {
      if (followsWallClock) return matches(wall)
      let reached = false
      while (latest < wall) reached = matches((latest += MINUTE)) || reached
      return reached
    })
    .map(({ instant }) => instant)
}
