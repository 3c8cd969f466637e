// Imported first by a worker: its wall clock is CHAOS_SKEW_MS away from the database's.
const skewMs = Number(process.env.CHAOS_SKEW_MS ?? 0)
const trueNow = Date.now

Date.now = () => trueNow() + skewMs
globalThis.Date = new Proxy(Date, {
  construct: (target, args, newTarget) => Reflect.construct(target, args.length > 0 ? args : [Date.now()], newTarget),
})
Object.defineProperty(performance, "timeOrigin", { value: performance.timeOrigin + skewMs })
